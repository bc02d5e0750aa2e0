import type { Stored } from "../model/model-stack";
import type { Call } from "../simulator";
import type { Declarations } from "./blueprint";
import { existenceOf, isKind, isSetting, parse, valueOf, without, type Fact } from "./facts";
import type { Drift } from "./exemptions";
import type { Judge } from "./judge";
import {
  deletes,
  first,
  isHeldBySkippedAccount,
  isVoid,
  isWhollyGreen,
  last,
  resourcesOn,
  sent,
  voids,
  type Run,
} from "./run";

type Facts = ReadonlySet<Fact>;

/** Whose each fact in AWS is. That follows from the programs and from what happened, not from the package's notes. */
export class Ownership {
  /** The sets and services that someone has edited by hand. */
  readonly touched = new Set<string>();
  /** By logical name: what a resource in state has declared, for as long as that is in AWS. */
  private held = new Map<string, Set<Fact>>();
  /** In AWS, and not the stack's to remove. */
  private readonly strays = new Set<Fact>();
  /** Sets and services that a killed create left, with its logical name, and whether it is sure to have the proof. */
  private readonly interrupted = new Map<Fact, { name: string; hasProof: boolean }>();

  /** What came or went without state knowing, and why. Any other difference is work that the program has asked for. */
  private readonly drift = new Map<Fact, Drift>();
  /** The logical names that have been an `AccountAssignments`. */
  private readonly bulk = new Set<string>();

  constructor(private readonly judge: Judge) {}

  /** For a setting, also those who hold another value of it. */
  holdersOf(fact: Fact): string[] {
    const holds = (facts: Facts) => facts.has(fact) || (isSetting(fact) && valueOf(facts, parse(fact).topic));
    return [...this.held].filter(([, facts]) => holds(facts)).map(([name]) => name);
  }

  heldBy(name: string): Facts {
    return this.held.get(name) ?? new Set();
  }

  /** All that belongs to a stray set or service is stray. */
  isStray(fact: Fact) {
    return this.strays.has(fact) || this.strays.has(existenceOf(fact));
  }

  /** State holds a set or service that is gone, and a killed create has made another of that name. */
  isNamesake({ program, result }: Run, fact: Fact) {
    const whole = existenceOf(fact);
    const [name] = Object.entries(program).find(([, { facts }]) => facts.includes(whole)) ?? [];
    return !!name && this.strays.has(whole) && !/create|replace/.test(result.changes[name] ?? "");
  }

  causeOfDrift(fact: Fact) {
    return this.drift.get(fact);
  }

  hasLostAssignment(inAws: Facts) {
    return [...this.drift.keys()].some((fact) => isKind(fact, "assigned") && !inAws.has(fact));
  }

  mayResume(name: string, fact: Fact) {
    return this.interrupted.get(existenceOf(fact))?.name === name;
  }

  private mustResume(name: string, fact: Fact) {
    return this.mayResume(name, fact) && this.interrupted.get(existenceOf(fact))!.hasProof;
  }

  /** A set or an `AccountAssignments` that stays in the program holds this, and does not declare it. */
  isLetGo(fact: Fact, program: Declarations) {
    const holders = this.holdersOf(fact).filter((name) => this.bulk.has(name) || !name.includes("/"));
    return Object.entries(program).some(
      ([name, { aliases = [], facts }]) =>
        [name, ...aliases].some((each) => holders.includes(each)) && !facts.includes(fact),
    );
  }

  forgottenAmong(inAws: Facts) {
    return [...inAws].filter((fact) => !isKind(fact, "count") && !this.isStray(fact) && !this.holdersOf(fact)[0]);
  }

  /** Whether a resource declares something that is in AWS or soon will be, and that it cannot know to be its own. */
  needsAdoption(program: Declarations, inAws: Facts, hasFinished: boolean) {
    return Object.entries(program).some(([name, { kind, facts, aliases = [] }]) =>
      facts.some((fact) => {
        if (kind === "ecs:Rollout") return false;
        const holders = this.holdersOf(fact);
        // Resources that overlap have to adopt from each other, and an unfinished run may not have got that far.
        const isShared = Object.values(program).filter((each) => each.facts.includes(fact)).length > 1;
        if (isShared) return holders.length < 2 || !hasFinished;
        if (isKind(fact, "inline", "boundary") && valueOf(this.strays, parse(fact).topic)) return true;
        if (holders.length === 0) return inAws.has(fact) && !this.mustResume(name, fact);
        // A resource that is named by an index may hold another policy than the one that it now declares.
        const isNumbered = /\/(managed|reference)\d/.test(name);
        return isNumbered || this.isStray(fact) || holders.some((holder) => ![name, ...aliases].includes(holder));
      }),
    );
  }

  noteEditByHand(before: Facts, after: Facts) {
    const added = without(after, before);
    this.disown(added);
    for (const fact of [...added, ...without(before, after)]) {
      this.touched.add(parse(fact).owner);
      this.drift.set(fact, "editedByHand");
    }
    this.notice(after);
  }

  /** Lets go of what the run left in AWS on purpose. */
  noteLeftBehind(run: Run) {
    const { program, result, dropped, declared, target, pendingDeletes } = run;
    const namesOf = (old: string) => [old, ...Object.keys(program).filter((it) => program[it]!.aliases?.includes(old))];
    for (const [name, held] of [...this.held].filter(([each]) => namesOf(each).some((it) => deletes(run, it)))) {
      for (const fact of held) {
        if (!last(run).facts.has(fact) || this.isStray(fact) || (declared.has(fact) && isWhollyGreen(run))) continue;
        const isSetLeaving = !declared.has(existenceOf(fact));
        const isDropped = dropped.includes(name);
        const isLeft = this.judge.excuses({
          skippedAccount:
            voids(run, fact).skippedAccount || (isSetLeaving && isHeldBySkippedAccount(run, parse(fact).owner)),
          exclusiveListStays: name.includes("/all-") && (!(name in program) || isSetLeaving),
          boundaryStaysWithSet: name.includes("/boundary") && (isSetLeaving || target),
          deletedWithSurvivingSet:
            isDropped && (!result.ok || (!isSetLeaving && pendingDeletes.every((each) => each.includes("/")))),
        });
        if (isLeft) this.disown([fact]);
      }
    }
  }

  /** Call once AWS has finished what the run began. */
  noteRun(run: Run, state: Stored[], inAws: Facts) {
    // The engine stores nothing of an operation in progress, and a create that never learned its ID has nothing to store.
    const isLost = ({ operation, error, fault }: Call) =>
      /^Create(PermissionSet|Service)$/.test(operation) && (error || fault);
    const hasLostCreate = !run.result.ok && run.troubles.length > 0 && run.calls.some(isLost);
    if (run.result.killed || hasLostCreate) this.noteUnstored(run, state, inAws);
    this.noteDrift(run, inAws);
    const taken = [...run.declared].filter((fact) => !isVoid(run, fact) && !this.isNamesake(run, fact));
    if (isWhollyGreen(run)) for (const fact of taken) this.strays.delete(fact);

    const inState = state.map(({ name }) => name);
    const holdings = inState.map((name) => {
      const { facts = [], aliases = [] } = run.program[name] ?? {};
      const former = [name, ...without(aliases, new Set(inState))].find((each) => this.held.has(each));
      const own = [...this.heldBy(former ?? name), ...facts];
      // A setting is still the resource's to write when someone else has given it another value.
      const isOverwritten = (fact: Fact) => {
        const { topic } = parse(fact);
        return isSetting(fact) && valueOf(inAws, topic) && !own.includes(`${topic} ${valueOf(inAws, topic)}`);
      };
      return [name, new Set(own.filter((fact) => inAws.has(fact) || isOverwritten(fact)))] as const;
    });
    this.held = new Map(holdings);
    this.noteMadeForOthers(run, inAws);
    this.notice(inAws);
  }

  /** An `AccountAssignments` answers for an assignment that it made for a resource that the run did not get to. */
  private noteMadeForOthers({ program, declared }: Run, inAws: Facts) {
    for (const [name, { kind }] of Object.entries(program)) {
      if (kind === "ssoadmin:AccountAssignments") this.bulk.add(name);
    }
    for (const fact of this.forgottenAmong(inAws).filter((each) => isKind(each, "assigned") && declared.has(each))) {
      const makers = resourcesOn(program, parse(fact).owner).filter(
        ([name]) => this.bulk.has(name) && this.held.has(name),
      );
      if (makers.length === 0 || !this.judge.excuses({ handedOver: true })) continue;
      for (const [name] of makers) this.held.get(name)!.add(fact);
    }
  }

  private noteDrift(run: Run, inAws: Facts) {
    const { result, target, declared } = run;
    const gone = without(first(run).facts, inAws);
    for (const fact of [...gone, ...without(inAws, first(run).facts)]) {
      const wasDeleted = gone.includes(fact) && this.holdersOf(fact).some((name) => deletes(run, name));
      if (result.killed) this.drift.set(fact, "leftByKilledRun");
      else if (wasDeleted && !result.ok) this.drift.set(fact, "leftByFailedDelete");
      else if (wasDeleted && target) this.drift.set(fact, "leftByTargetedDelete");
      else this.drift.delete(fact);
    }
    if (!isWhollyGreen(run)) return;
    // Where AWS and the program agree after a green run, state has caught up. A count may only be ignored for now.
    for (const fact of this.drift.keys()) {
      const agrees = inAws.has(fact) === declared.has(fact) && !this.isNamesake(run, fact);
      if (agrees && !isKind(fact, "count")) this.drift.delete(fact);
    }
  }

  private noteUnstored(run: Run, state: Stored[], inAws: Facts) {
    const stored = state.filter(({ name }) => name in run.program).map(({ outputs }) => `${outputs.name} exists`);
    const made = [...inAws]
      .filter((fact) => run.history.some(({ facts }) => !facts.has(fact)))
      .filter((fact) => run.result.killed || !stored.includes(existenceOf(fact)));
    const unstored = without(made, new Set(stored));
    const { killed } = run.result;
    if (unstored[0] && this.judge.excuses({ unstoredByKill: killed, unstoredCreate: !killed })) this.disown(unstored);
    // The proof is a tag. AWS may have refused it, and it has to come off before the engine stores the resource.
    const hasProof = !run.troubles.includes("denied") && !sent(run, /^Untag/);
    for (const each of this.interrupted.values()) each.hasProof &&= hasProof;
    for (const [name, { facts, owner }] of Object.entries(run.program)) {
      const whole = `${owner} exists`;
      if (facts.includes(whole) && made.includes(whole)) this.interrupted.set(whole, { name, hasProof });
    }
  }

  private disown(facts: Iterable<Fact>) {
    for (const fact of facts) this.strays.add(fact);
  }

  private notice(inAws: Facts) {
    for (const fact of without(this.strays, inAws)) this.strays.delete(fact);
    for (const fact of without(this.interrupted.keys(), inAws)) this.interrupted.delete(fact);
  }
}
