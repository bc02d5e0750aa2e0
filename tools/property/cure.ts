import { isDeepStrictEqual } from "node:util";
import { LAG } from "../../src/reconcile/time/lag";
import { declare, type Declared, type SetBlueprint } from "./blueprint";
import { CALM, type Case, type Turn } from "./cases";
import type { Exemption } from "./exemptions";
import {
  existenceOf,
  isKind,
  isPolicy,
  keyOf,
  look,
  outdatedRoles,
  parse,
  PRINCIPALS,
  valueOf,
  without,
  type Fact,
  type Principal,
} from "./facts";
import { problem } from "./judge";
import type { Play } from "./play";
import {
  first,
  haveAccountsMoved,
  isBrokenReference,
  isHeldBySkippedAccount,
  isVoid,
  isWhollyGreen,
  last,
  lateValuesOf,
  losses,
  resourcesOn,
  sent,
  type Run,
} from "./run";
import { BROKEN } from "./scene";
import { asksForMaxRemovals } from "./wording";

const SETS = ["Team", "Audit"] as const;

/** Fixes every cause. Then a run has to converge, and the preview after it has to be empty. */
export async function cure(play: Play, given: Case) {
  const uncured = structuredClone(play.blueprint);
  const { parallel, isReversed, withAliases } = given.turns.at(-1) ?? CALM;
  fixCauses(play, given.cure, parallel);
  const turn = { ...CALM, parallel, isReversed, withAliases };
  if (!isSettled(play.runs.at(-1)) || !isDeepStrictEqual(play.blueprint, uncured)) await converge(play, turn);

  for (let updates = 0; ; updates++) {
    const run = play.runs.at(-1)!;
    const { changes, errors } = await play.terminal.preview(run.program, CALM);
    if (!errors && Object.keys(changes).length === 0) return;
    const mayUpdate = !errors && updates < 2;
    const excuses = {
      tagMakesStale: mayUpdate && given.isHarsh && sent(run, /^(Tag|Untag)/),
      confirmsHealing:
        mayUpdate &&
        (play.ownership.touched.size > 0 ||
          Object.keys(changes).every((name) => isBesideUnresolved(run, name)) ||
          [...first(run).roles.keys()].some((key) => !last(run).roles.has(key))) &&
        run.earlier.some((each) => !each.result.ok && (sent(each, /^Provision/) || each.troubles.length > 0)),
      newAssignmentMayLag: mayUpdate && Object.keys(changes).every((name) => hasLostNewAssignment(play, name)),
    };
    play.judge.rule(
      "a cure converges",
      problem(`the next preview shows ${errors || JSON.stringify(changes)}`, excuses),
    );
    if (excuses.newAssignmentMayLag) await play.scene.clock.sleep(LAG.newAssignment);
    await converge(play, turn);
  }
}

/** One run gave the resource's set an assignment and took another from the same account, and a later one took that too. */
function hasLostNewAssignment({ runs }: Play, name: string) {
  const { kind, owner } = runs.at(-1)!.program[name] ?? {};
  const isInAccountOf = (fact: Fact) => (other: Fact) =>
    isKind(other, "assigned") && parse(other).value[1] === parse(fact).value[1];
  return (
    kind === "ssoadmin:AccountAssignments" &&
    runs.some((run) =>
      without(last(run).facts, first(run).facts).some(
        (fact) =>
          fact.startsWith(`${owner} assigned`) &&
          losses(run).some(isInAccountOf(fact)) &&
          (!last(runs.at(-1)!).facts.has(fact) || isVoid(runs.at(-1)!, fact)),
      ),
    )
  );
}

function isSettled(run: Run | undefined) {
  return (
    run &&
    isWhollyGreen(run) &&
    !run.result.warnings.includes("--refresh") &&
    run.troubles.length === 0 &&
    !outdatedRoles(last(run))[0]
  );
}

function fixCauses({ blueprint, scene, ownership, judge, runs }: Play, how: Case["cure"], parallel: number) {
  for (const set of SETS.map((key) => blueprint[key])) {
    if (scene.hasAliceLeft) set.alice = [];
    if (how === "edit") set.references = set.references.filter((name) => name !== BROKEN.policy);
  }
  for (const part of [blueprint.web, blueprint.api, blueprint.migrate]) {
    if (how === "edit" && part.revision === BROKEN.revision) part.revision = 1;
  }
  if (how === "destroy") for (const part of Object.values(blueprint)) part.isDeclared = false;

  const facts = [...look(scene.aws).facts];
  const kept = Object.values(declare(blueprint, scene, CALM)).map(({ owner }) => owner);
  const isLeaving = (fact: Fact) => !kept.includes(parse(fact).owner) && parse(fact).owner !== "Shared";
  const wasLate = (name: string) => runs.some(({ program }) => program[name] && lateValuesOf(program[name])[0]);
  const mayGoLast = (fact: Fact) =>
    parallel <= 2 && ownership.holdersOf(fact).some((name) => !name.includes("/all-") && wasLate(name));
  // A set that takes another logical name without an alias does not know what the program had before.
  const hasLostHistory = (fact: Fact) => {
    const since = runs.slice(runs.findLastIndex(({ declared }) => declared.has(fact)));
    const key = keyOf(parse(fact).owner) as "Team";
    const name = key + blueprint[key].label;
    const isRenamed = !scene.stack.find(name) || since.some(({ program }) => !(name in program));
    return isRenamed && since.some(({ turn }) => !turn.withAliases);
  };
  const isBeyondEdits = (fact: Fact) =>
    judge.excuses({
      brokenStrayReference: ownership.isStray(fact) || hasLostHistory(fact),
      brokenReferenceInDelete: isLeaving(fact) || mayGoLast(fact),
    });
  if (how === "supply" || facts.filter(isBrokenReference).some(isBeyondEdits)) scene.repair();

  // Then the engine may delete the one that nothing depends on any more before the assignments.
  const isHeldTwice = (fact: Fact) => parallel <= 2 && ownership.holdersOf(existenceOf(fact)).length > 1;
  const isInTheWay = (fact: Fact) =>
    isKind(fact, "assigned") && isLeaving(fact) && (ownership.isStray(fact) || isHeldTwice(fact));
  for (const fact of facts.filter(isInTheWay)) {
    const { owner, value } = parse(fact);
    const [principal, account] = value as [Principal, string];
    if (judge.excuses({ strayAssignment: true }))
      scene.aws.identityCenter.unassign(owner, account, PRINCIPALS[principal].id);
  }
}

/** Runs `up`, and again for each way on that it prints and that the case has earned. */
async function converge(play: Play, turn: Turn, runsLeft = 10): Promise<void> {
  const { blueprint, scene, ownership, judge } = play;
  const lastRun = play.runs.at(-1);
  const { facts } = look(scene.aws);
  const needsAdoption = ownership.needsAdoption(
    declare(blueprint, scene, turn),
    facts,
    !lastRun || isWhollyGreen(lastRun),
  );
  const inState = scene.stack.resources.map(({ name }) => name);
  const run = await play.turn(turn, { skipPreview: true });
  const { ok, errors, warnings } = run.result;
  const launchType = valueOf(facts, "web launchType");
  const editSets = (edit: (set: SetBlueprint) => Partial<SetBlueprint>) => ({
    edits: SETS.map((key) => ({ [key]: edit(blueprint[key]) })),
  });

  const waysOn: [Exemption, applies: unknown, Partial<Turn>][] = [
    [
      "needsAdoption",
      (needsAdoption || takesBackFromAttachments(run) || hasAliasInState(run, inState)) &&
        !turn.adoptExisting &&
        errors.includes("adoptExisting"),
      { adoptExisting: true },
    ],
    ["needsRefresh", !turn.refresh && (errors + warnings).includes("--refresh"), { refresh: true }],
    [
      "changedByHand",
      errors.includes("`Provisioning`") &&
        (ownership.touched.size > 0 || judge.used.has("leftToDroppedAttachment") || play.runs.some(mayMisleadRecord)) &&
        SETS.some((key) => !blueprint[key].isProvisioned),
      editSets(() => ({ isProvisioned: true })),
    ],
    [
      "adoptionCannotReplace",
      launchType && blueprint.web.launchType !== launchType && /^web.*launchType/ms.test(errors),
      { edits: [{ web: { launchType } }] },
    ],
    [
      "tooManyRemovals",
      // It goes by state, which may hold assignments that went without its knowing.
      errors.includes("raise `maxRemovals`") &&
        (exceedsMaxRemovals(run) ||
          ownership.hasLostAssignment(facts) ||
          judge.used.has("strayAssignment") ||
          hasUnconfirmedRemoval(run) ||
          hasLostItsSet(run)),
      editSets(() => ({ maxRemovals: undefined })),
    ],
    [
      "massRevocation",
      asksForMaxRemovals(run.result) && (haveAccountsMoved(run) || run.earlier.some(wasDeniedOldOus)),
      editSets(() => ({ maxRemovals: Math.max(...[...errors.matchAll(/`maxRemovals: (\d+)`/g)].map(([, n]) => +n!)) })),
    ],
    ["unreportedRollback", reportsUnseenRollback(run), {}],
    ["unresolvedArguments", !ok && removesBesideUnresolved(run), { ...editSets(withPlainArguments), parallel: 8 }],
  ];
  for (const [stop, applies, wayOn] of waysOn) {
    if (runsLeft > 0 && judge.excuses({ [stop]: applies })) return converge(play, { ...turn, ...wayOn }, runsLeft - 1);
  }
  const late = Object.keys(run.program).find((name) => errors.includes(`--refresh --target '**::${name}'\`, then`));
  const brokenLateReference = late && [...facts].some(isBrokenReference);
  if (runsLeft > 0 && judge.excuses({ brokenLateReference })) {
    await play.turn({ ...turn, refresh: true, target: late }, { skipPreview: true });
    return converge(play, turn, runsLeft - 1);
  }
  const [, asked] = /--refresh --target '(?:\*\*::)?([^']+)'[^`]*` first/.exec(errors) ?? [];
  const onlyAttachmentKnows = asked && (turn.parallel <= 2 || play.runs.some(({ result }) => result.killed));
  if (runsLeft > 0 && judge.excuses({ onlyAttachmentKnows })) {
    await play.turn({ ...turn, refresh: true, target: asked }, { skipPreview: true });
    return converge(play, turn, runsLeft - 1);
  }
  const leftovers = [...last(run).roles.values()].filter(
    ({ set, isAssigned }) => !isAssigned && isHeldBySkippedAccount(run, set),
  );
  if (runsLeft > 0 && judge.excuses({ leftoverRole: !ok && leftovers[0] })) {
    // A role goes with its account's last assignment.
    for (const { set, account } of leftovers) {
      scene.aws.identityCenter.assign(set, account, PRINCIPALS.Developers.id);
      scene.aws.identityCenter.unassign(set, account, PRINCIPALS.Developers.id);
    }
    await scene.clock.sleep(LAG.setInUse);
    return converge(play, turn, runsLeft - 1);
  }
  // The program's history has a dropped reference for three runs.
  const isForgotten = (fact: Fact) => !play.runs.slice(-4).some(({ declared }) => declared.has(fact));
  const broken = [...facts].filter(isBrokenReference);
  if (
    runsLeft > 0 &&
    errors.includes(`policy/${BROKEN.policy}`) &&
    judge.excuses({ brokenStrayReference: broken.some((fact) => isForgotten(fact) || isUnknownToSet(play.runs, fact)) })
  ) {
    scene.repair();
    return converge(play, turn, runsLeft - 1);
  }
  if (!ok) judge.rule("a cure converges", problem(errors.split("\n").slice(0, 2).join(" ")));
}

/** A targeted run attached the reference, and the set has failed in each later run that declared it. */
function isUnknownToSet(runs: Run[], fact: Fact) {
  const made = runs.findLastIndex((run) => !first(run).facts.has(fact) && last(run).facts.has(fact));
  const tellsSet = ({ target, declared, result }: Run) =>
    !target && declared.has(fact) && !/^(Team|Audit)[^/:]*: /m.test(result.errors);
  return !!runs[made]?.target?.includes("/") && !runs.slice(made).some(tellsSet);
}

/** A set declares again a policy that an unfinished run had in another resource. It cannot see whether that was created. */
function takesBackFromAttachments({ earlier, program }: Run) {
  const ofSets = Object.values(program).flatMap(({ kind, facts }) => (kind === "ssoadmin:PermissionSet" ? facts : []));
  return earlier
    .slice(earlier.findLastIndex(isWhollyGreen) + 1)
    .flatMap((each) => Object.entries(each.program))
    .some(
      ([name, { facts }]) => name.includes("/") && !(name in program) && facts.some((fact) => ofSets.includes(fact)),
    );
}

/** The set's record can miss what such a run did, or take a detach that it never reached for done. */
const mayMisleadRecord = (run: Run) =>
  run.target ||
  run.turn.adoptExisting ||
  (run.result.killed &&
    sent(run, /^Provision/) &&
    Object.entries(run.preview?.changes ?? {}).some(
      ([name, step]) => /delete|replace/.test(step) || name.includes("/all-"),
    ));

const wasDeniedOldOus = ({ calls }: Run) =>
  calls.some(({ service, error }) => service === "organizations" && error === "AccessDeniedException");

/** An alias does nothing once state has a resource under each of the two names. */
function hasAliasInState({ program }: Run, inState: string[]) {
  return Object.values(program).some(({ aliases = [] }) => aliases.filter((name) => inState.includes(name)).length > 1);
}

const withPlainArguments = ({ secret }: SetBlueprint) => ({
  late: undefined,
  secret: secret === "name" ? secret : undefined,
});

/** The run named a deployment of `api` that no earlier one did, and left the service on another revision. */
function reportsUnseenRollback(run: Run) {
  const [wanted, running] = [run.declared, first(run).facts].map((facts) => valueOf(facts, "api revision"));
  const [deployment] = /^api.*\n.*\b(ecs-svc\/\d+)/m.exec(run.result.errors)?.slice(1) ?? [];
  const hasDeployed = run.calls.some(({ input }) => input.service === "api" && input.taskDefinition);
  if (!deployment || wanted === running || hasDeployed) return false;
  const [name] = resourcesOn(run.program, "api")[0]!;
  return !run.earlier.some(
    ({ program, result }) => name in program && !result.killed && result.errors.includes(deployment),
  );
}

/** A removal that was made in a run that failed counts again, until a run has seen it through. */
function hasUnconfirmedRemoval({ earlier }: Run) {
  const failed = earlier.slice(earlier.findLastIndex(isWhollyGreen) + 1);
  return failed.some((each) => each.troubles.length > 0 && sent(each, /^DeleteAccountAssignment/));
}

/** The set that state knows was deleted by hand, though a new one may have its name and its assignments. */
function hasLostItsSet({ earlier }: Run) {
  return earlier
    .slice(earlier.findLastIndex(isWhollyGreen) + 1)
    .some(({ turn }) => turn.byHand.includes("delete the sets"));
}

function exceedsMaxRemovals(run: Run) {
  return Object.values(run.program).some(({ owner, args: { maxRemovals }, facts }) => {
    // A resource that moves to another set loses what it had on the old one.
    const assigned = [...first(run).facts].filter(
      (fact) => isKind(fact, "assigned") && keyOf(parse(fact).owner) === keyOf(owner),
    );
    const unwanted = assigned.filter((fact) => !facts.includes(fact) || isVoid(run, fact));
    return typeof maxRemovals === "number" && unwanted.length > maxRemovals;
  });
}

const isUnresolved = (each: Declared) =>
  each.kind !== "ssoadmin:PermissionSet" && (each.secret || lateValuesOf(each)[0]);

const isBesideUnresolved = ({ program }: Run, name: string) =>
  resourcesOn(program, program[name]?.owner ?? "").some(([, each]) => isUnresolved(each));

/** A resource failed while its set had something that it does not declare, and another's arguments were hidden from it. */
function removesBesideUnresolved(run: Run) {
  const { program, result } = run;
  const removable = [...last(run).facts].filter((fact) => isPolicy(fact) || isKind(fact, "boundary", "assigned"));
  return Object.entries(program).some(
    ([name, { owner, facts }]) =>
      result.errors.split("\n").some((line) => line.startsWith(`${name}: `)) &&
      removable.some((fact) => parse(fact).owner === owner && !facts.includes(fact)) &&
      resourcesOn(program, owner).some(([other, each]) => other !== name && isUnresolved(each)),
  );
}
