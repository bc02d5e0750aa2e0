/* After a green run, AWS matches the program. Nothing here looks at what a run prints. */
import type { Call } from "../../simulator";
import type { BeyondGreen } from "../exemptions";
import { existenceOf, isKind, isSetting, outdatedRoles, parse, valueOf, without, type Fact } from "../facts";
import { problem, type Excuses } from "../judge";
import type { Ownership } from "../ownership";
import { first, hasProvisioning, isWhollyGreen, last, resourcesOn, voids, type Run } from "../run";

/** What the program declares and AWS lacks. */
export const missing = (run: Run) => (isWhollyGreen(run) ? without(run.declared, last(run).facts) : []);

/** What AWS has, and the program has dropped or rules out. */
export function extra(run: Run, ownership: Ownership): Fact[] {
  if (!isWhollyGreen(run)) return [];
  const owned = Object.values(run.program).flatMap(({ owns }) => owns);
  const declaredSettings = [...run.declared].filter(isSetting).map((fact) => parse(fact).topic);
  return without(last(run).facts, run.declared).filter((fact) => {
    const { topic, kind } = parse(fact);
    return kind !== "count" && !declaredSettings.includes(topic) && (!ownership.isStray(fact) || owned.includes(topic));
  });
}

export function* declaredIsThere(run: Run, ownership: Ownership) {
  for (const fact of missing(run)) {
    const isCount = isKind(fact, "count");
    yield problem<BeyondGreen>(`"${fact}" is declared, and not in AWS`, {
      ...voids(run, fact),
      ...asDrift(run, ownership, fact),
      adoptionKeepsCount: isCount && isAboveAdoptedCount(run),
      scalingUnknown:
        isCount &&
        isAboveCount(run) &&
        ownership.causeOfDrift(fact) &&
        run.calls.some(({ operation, error, fault }) => operation === "DescribeScalableTargets" && (error || fault)),
    });
  }
}

export function* undeclaredIsGone(run: Run, ownership: Ownership) {
  for (const fact of extra(run, ownership)) {
    const { skippedAccount, deletedUser } = voids(run, fact);
    yield problem<BeyondGreen>(`"${fact}" is in AWS, and not declared`, {
      skippedAccount,
      // Rather than fail, a run keeps to `maxRemovals` by leaving what gives nobody access.
      deletedUser:
        deletedUser &&
        resourcesOn(run.program, parse(fact).owner).some(([, { args }]) => args.maxRemovals !== undefined),
      leftToDroppedAttachment: wasOnlyOffered(run, fact),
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
  for (const [, { set, account }] of outdatedRoles(last(run))) {
    if (!run.declared.has(`${set} exists`) && !hasProvisioning(run, set)) continue;
    yield problem<BeyondGreen>(`the role of ${set} in ${account} is out of date`, {
      skippedAccount: run.skippedAccounts.includes(account),
      misledByAws: wasMisled(run, ownership, set),
    });
  }
}

/** The fact itself, or that its set or service exists if the one in state does not. */
export function subjectOf(run: Run, ownership: Ownership, fact: Fact): Fact {
  const whole = existenceOf(fact);
  return last(run).facts.has(whole) && !ownership.isNamesake(run, fact) ? fact : whole;
}

/** A difference is drift only if something that state cannot know of caused it. */
function asDrift(run: Run, ownership: Ownership, fact: Fact): Excuses<BeyondGreen> {
  const cause = ownership.causeOfDrift(subjectOf(run, ownership, fact));
  return cause ? { [cause]: !run.turn.refresh, misledByAws: wasMisled(run, ownership, parse(fact).owner) } : {};
}

/** An answer from before someone's edit looks like any other, and so does a list that leaves out what they added. */
export function wasMisled({ calls }: Run, ownership: Ownership, owner: string) {
  const misleads = ({ fault, operation }: Call) =>
    fault === "stale" || (fault === "empty" && operation.startsWith("List"));
  return ownership.touched.has(owner) && calls.some(misleads);
}

function isAboveCount(run: Run) {
  const count = (facts: Iterable<Fact>) => Number(valueOf(facts, "web count"));
  return count(last(run).facts) > count(run.declared);
}

export function isAboveAdoptedCount(run: Run) {
  const hasAdopted = (each: Run) =>
    first(each).facts.has("web exists") &&
    Object.entries(each.result.changes).some(([name, step]) => name.startsWith("web") && /create|replace/.test(step));
  return isAboveCount(run) && [...run.earlier, run].some(hasAdopted);
}
