/* After a green run, AWS matches the program. */
import type { Call } from "../../simulator";
import { existenceOf, isKind, isSetting, outdatedRoles, parse, valueOf, without, type Fact } from "../facts";
import { problem, type Excuses } from "../judge";
import type { Ownership } from "../ownership";
import { first, hasProvisioning, isWhollyGreen, last, resourcesOn, sent, voids, type Run } from "../run";
import { names } from "../wording";

export function* declaredIsThere(run: Run, ownership: Ownership) {
  if (!isWhollyGreen(run)) return;
  for (const fact of without(run.declared, last(run).facts)) {
    yield problem(`"${fact}" is declared, and not in AWS`, {
      ...voids(run, fact),
      ...asDrift(run, ownership, fact),
      adoptionKeepsCount: isKind(fact, "count") && isAboveAdoptedCount(run),
    });
  }
}

export function* undeclaredIsGone(run: Run, ownership: Ownership) {
  if (!isWhollyGreen(run)) return;
  const owned = Object.values(run.program).flatMap(({ owns }) => owns);
  const declaredSettings = [...run.declared].filter(isSetting).map((fact) => parse(fact).topic);
  for (const fact of without(last(run).facts, run.declared)) {
    const { owner, topic, kind } = parse(fact);
    if (kind === "count" || declaredSettings.includes(topic)) continue;
    if (ownership.isStray(fact) && !owned.includes(topic)) continue;
    yield problem(`"${fact}" is in AWS, and not declared`, {
      skippedAccount: voids(run, fact).skippedAccount,
      // Rather than fail, a run keeps to `maxRemovals` by leaving what gives nobody access.
      deletedUser:
        voids(run, fact).deletedUser &&
        resourcesOn(run.program, owner).some(([, { args }]) => args.maxRemovals !== undefined),
      leftToDroppedAttachment: (names(run.result, fact) || run.unknown.length > 0) && wasOnlyOffered(run, fact),
      ...asDrift(run, ownership, fact),
    });
  }
}

/** The last run that declared it did so in an attachment, and failed before it had created that. */
function wasOnlyOffered({ earlier }: Run, fact: Fact) {
  const { program = {}, result, preview } = earlier.findLast(({ declared }) => declared.has(fact)) ?? {};
  const creates = (name: string) => name.includes("/") && result?.ok === false && preview?.changes[name] === "create";
  return Object.entries(program).some(([name, { facts }]) => facts.includes(fact) && creates(name));
}

export function* rolesAreCurrent(run: Run, ownership: Ownership) {
  if (!isWhollyGreen(run)) return;
  for (const [key, { set, account }] of outdatedRoles(last(run))) {
    if (!run.declared.has(`${set} exists`) && !hasProvisioning(run, set)) continue;
    yield problem(`the role of ${set} in ${account} is out of date`, {
      skippedAccount: run.skippedAccounts.includes(account),
      misledByAws: wasMisled(run, ownership, set),
      unlistedStaleRole: isUnlisted(run, key),
    });
  }
}

/** A difference is drift only if something that state cannot know of caused it. The run must then name it too. */
function asDrift(run: Run, ownership: Ownership, fact: Fact): Excuses {
  const { result, turn, calls } = run;
  const whole = existenceOf(fact);
  const isOwnerGone = !last(run).facts.has(whole);
  const cause = ownership.causeOfDrift(isOwnerGone ? whole : fact);
  if (!cause) return {};
  const isNamed = names(result, fact) || (isOwnerGone && names(result, whole));
  const hasFailedRead =
    run.troubles.length > 0 && calls.some(({ write, error, fault }) => !write && (error || fault === "empty"));
  return {
    [cause]: !turn.refresh && isNamed,
    misledByAws: wasMisled(run, ownership, parse(fact).owner),
    scalingUnknown:
      isKind(fact, "count") &&
      isNamed &&
      calls.some(({ operation, error }) => operation === "DescribeScalableTargets" && error),
    comparisonFailed: !turn.refresh && hasFailedRead && result.notices.length > 0,
  };
}

/** An answer from before someone's edit looks like any other, and so does a list that leaves out what they added. */
function wasMisled({ calls }: Run, ownership: Ownership, owner: string) {
  const misleads = ({ fault, operation }: Call) => fault === "stale" || (fault && operation.startsWith("List"));
  return ownership.touched.has(owner) && calls.some(misleads);
}

function isUnlisted(run: Run, role: string) {
  const isHidden = outdatedRoles(first(run)).some(([key, { isListedAsStale }]) => key === role && !isListedAsStale);
  return isHidden && run.earlier.some((each) => each.result.killed && sent(each, /^Provision/));
}

export function isAboveAdoptedCount(run: Run) {
  const count = (facts: Iterable<Fact>) => Number(valueOf(facts, "web count"));
  const hasAdopted = (each: Run) =>
    first(each).facts.has("web exists") &&
    Object.entries(each.result.changes).some(([name, step]) => name.startsWith("web") && /create|replace/.test(step));
  return count(last(run).facts) > count(run.declared) && [...run.earlier, run].some(hasAdopted);
}
