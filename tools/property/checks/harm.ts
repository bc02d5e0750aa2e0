/* A run takes and removes only what it was asked to, and what its preview showed. */
import { existenceOf, isKind, isPolicy, isSetting, parse, valueOf, without, type Fact } from "../facts";
import { problem } from "../judge";
import type { Ownership } from "../ownership";
import {
  first,
  isBrokenReference,
  isBrokenRevision,
  isWhollyGreen,
  last,
  losses,
  onlyDeletes,
  replacesService,
  voids,
  wasDeclared,
  type Run,
} from "../run";
import { names } from "../wording";

export function* nothingDeclaredIsRevoked(run: Run) {
  for (const fact of losses(run).filter((each) => run.declared.has(each))) {
    yield problem(`"${fact}" was taken away`, {
      ...voids(run, fact),
      rolledBackByEcs: isBrokenRevision(fact),
      announcedReplacement: parse(fact).owner === "web" && replacesService(run),
      targetedDelete: onlyDeletes(run),
    });
  }
}

/** Without `adoptExisting`, a create does not succeed on an object that was there all along. */
export function* nothingIsTakenUnasked(run: Run, ownership: Ownership) {
  if (!isWhollyGreen(run) || run.turn.adoptExisting) return;
  const kept = new Set(without(first(run).facts, new Set(losses(run))));
  for (const [name, { kind, facts, owns, aliases = [] }] of Object.entries(run.program)) {
    if (run.result.changes[name] !== "create" || kind === "ecs:Rollout") continue;
    for (const fact of facts.filter((each) => kept.has(each))) {
      yield problem(`${name} took over "${fact}"`, {
        ...voids(run, fact),
        misledByAws: wasHidden(run, fact),
        resumedCreate:
          [name, ...aliases].some((each) => ownership.mayResume(each, fact)) || madeItWhenKilled(run, name, fact),
        exclusiveTakesAll: name.includes("/") && owns.includes(parse(fact).topic),
        handedOver:
          ownership.isLetGo(fact, run.program) ||
          wasMadeToKeepRole(run, fact) ||
          ((isPolicy(fact) || isKind(fact, "boundary")) && wasArgument(run, fact)),
        sentByOverlapping:
          isKind(fact, "assigned") && ownership.holdersOf(fact).some((other) => isResending(run, other, fact)),
      });
    }
  }
}

function madeItWhenKilled({ earlier }: Run, name: string, fact: Fact) {
  const made = earlier.findLast((each) => !first(each).facts.has(fact));
  return !!made?.result.killed && last(made).facts.has(fact) && !!made.program[name]?.facts.includes(fact);
}

/** An unfinished run made the assignment as it removed another from the same account. */
function wasMadeToKeepRole({ earlier }: Run, fact: Fact) {
  return earlier
    .slice(earlier.findLastIndex(isWhollyGreen) + 1)
    .filter((each) => !first(each).facts.has(fact) && last(each).facts.has(fact))
    .flatMap(({ calls }) => calls)
    .some(({ operation, input }) => operation === "DeleteAccountAssignment" && fact.endsWith(input.TargetId));
}

/** AWS overwrites a boundary, an inline policy or an assignment without a word, so only a read tells of one. */
function wasHidden({ calls, troubles }: Run, fact: Fact) {
  const isOverwritten = isKind(fact, "boundary", "inline", "assigned") && troubles.includes("stale");
  return isOverwritten || calls.filter(({ fault }) => fault === "empty").length > 1;
}

/** The set's own argument had it and has left it to other resources, and it has been on the set ever since. */
function wasArgument({ earlier, program }: Run, fact: Fact) {
  const hasIt = (declarations: Run["program"]) =>
    Object.values(declarations).some(({ kind, facts }) => kind === "ssoadmin:PermissionSet" && facts.includes(fact));
  const at = earlier.findLastIndex((run) => hasIt(run.program));
  return at >= 0 && !hasIt(program) && earlier.slice(at + 1).every((run) => last(run).facts.has(fact));
}

function isResending({ program, calls }: Run, name: string, fact: Fact) {
  const isSent = calls.some(
    ({ operation, input }) => operation === "CreateAccountAssignment" && fact.endsWith(input.TargetId),
  );
  return isSent && program[name]?.facts.includes(fact);
}

/** A policy or an assignment that no program has declared goes only with its set, or by a resource that owns its kind. */
export function* othersWorkIsLeftAlone(run: Run, ownership: Ownership) {
  const programs = [...run.earlier, run].flatMap(({ program }) => Object.values(program));
  for (const fact of losses(run)) {
    if (!isPolicy(fact) && !isKind(fact, "assigned")) continue;
    const { topic } = parse(fact);
    const mayGo = programs.some(
      ({ facts, owns }) => facts.includes(fact) || owns.includes(topic) || (isSetting(fact) && valueOf(facts, topic)),
    );
    if (mayGo || !ownership.isStray(fact) || !last(run).facts.has(existenceOf(fact))) continue;
    yield problem(`"${fact}" was taken away`);
  }
}

/** By a warning that names the loss, by the engine's line for a delete, or by the engine's diff of an argument. */
export function* lossesAreAnnounced(run: Run, ownership: Ownership) {
  const { preview, declared, program } = run;
  if (!preview) return;
  const stepsOf = (fact: Fact) =>
    ownership.holdersOf(fact).flatMap((name) => {
      const renamed = Object.keys(program).find((each) => program[each]!.aliases?.includes(name));
      return [preview.changes[name], preview.changes[renamed!], run.pendingDeletes.includes(name) && "delete"];
    });
  const isDeleted = (fact: Fact) => stepsOf(fact).some((step) => step === "delete" || step === "replace");

  function isInDiff(fact: Fact) {
    // The preview of a service lists what it sends.
    if (isKind(fact, "count", "revision")) return stepsOf(existenceOf(fact)).includes("update");
    // Arguments do not show which assignments they stand for.
    if (isKind(fact, "assigned", "exists") || !stepsOf(fact).includes("update")) return false;
    const dropped = ownership.holdersOf(fact).flatMap((name) => without(ownership.heldBy(name), declared));
    return isSetting(fact) ? valueOf(dropped, parse(fact).topic) !== undefined : !ownership.isStray(fact);
  }

  for (const fact of losses(run)) {
    const whole = existenceOf(fact);
    const goesWithOwner = isDeleted(whole) && (!declared.has(whole) || whole === "web exists");
    if (names(preview, fact) || isDeleted(fact) || goesWithOwner || isInDiff(fact)) continue;
    yield problem(`"${fact}" went unannounced`, {
      rolledBackByEcs: isBrokenRevision(fact),
      failedPreview: !preview.ok,
      unknownInPreview: run.unknown.some((name) => program[name]!.owner === parse(fact).owner && preview.changes[name]),
      blockingReference: isBrokenReference(fact) && !declared.has(fact) && wasDeclared(run, fact),
    });
  }
}
