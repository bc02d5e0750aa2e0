/* On its way, a run gives and takes no more access than the old and the new program call for. */
import { isDeepStrictEqual } from "node:util";
import { existenceOf, isKind, isPolicy, isSetting, parse, valueOf, without, type Fact, type Role } from "../facts";
import { problem, type Excuses } from "../judge";
import type { Ownership } from "../ownership";
import {
  first,
  hasProvisioning,
  haveAccountsMoved,
  isVoid,
  isWhollyGreen,
  last,
  lateValuesOf,
  losses,
  onlyDeletes,
  resourcesOn,
  sent,
  voids,
  wasDeclared,
  type Run,
} from "../run";
import { asksForMaxRemovals, names } from "../wording";

/** Nobody has an assignment, a policy or freedom from a boundary that neither the old state nor the program gives. */
export function* accessNeverWidens(run: Run, ownership: Ownership) {
  for (const now of run.history.slice(1)) {
    for (const fact of without(now.facts, first(run).facts)) {
      if (!isKind(fact, "assigned") && !isPolicy(fact)) continue;
      if (!run.declared.has(fact)) yield problem(`"${fact}" came about`);
      else if (voids(run, fact).skippedAccount) yield problem(`"${fact}" came about in an account that is left out`);
    }
    for (const [key, role] of now.roles) {
      const old = first(run).roles.get(key);
      for (const limit of role.isAssigned && old?.isAssigned ? without(old.facts, role.facts) : []) {
        if (isKind(limit, "reference") && run.declared.has(limit) && ownership.causeOfDrift(limit) === "editedByHand")
          yield problem(`the loss of "${limit}" was pushed to ${role.account}`, forSpreading(run, limit));
      }
      for (const policy of role.isAssigned ? [...role.facts].filter(isPolicy) : []) {
        if (old?.isAssigned && !old.facts.has(policy) && !run.declared.has(policy) && ownership.isStray(policy)) {
          const excuses = { ...forSpreading(run, policy), latelyDeclared: wasDeclared(run, policy) };
          yield problem(`"${policy}" was pushed to ${role.account}`, excuses);
        }
        if (needsBoundary(run, policy, role, old)) {
          const excuses = forLostBoundary(run, ownership, policy, {
            wasAssigned: old?.isAssigned,
            isAtEnd: now === last(run),
          });
          yield problem(`"${policy}" is without its boundary in ${role.account}`, excuses);
        }
      }
    }
  }
}

/** For a change by hand that reached an account. */
function forSpreading(run: Run, fact: Fact): Excuses {
  const { owner } = parse(fact);
  const [set] = resourcesOn(run.program, owner).find(([, { kind }]) => kind === "ssoadmin:PermissionSet") ?? [];
  const isAdopted = (each: Run) =>
    set && /create|replace/.test(each.result.changes[set] ?? "") && first(each).facts.has(existenceOf(fact));
  const foundItUnassigned = (each: Run) =>
    first(each).facts.has(existenceOf(fact)) &&
    first(each).facts.has(fact) === first(run).facts.has(fact) &&
    ![...first(each).roles.values()].some((role) => role.set === owner && role.isAssigned);
  const couldNotLook = ({ turn, calls }: Run) =>
    turn.adoptExisting && calls.some(({ operation, error }) => operation === "ListPermissionSets" && error);
  // A provisioning that has failed is left to a later run.
  const unfinished = run.earlier.filter((each) => !each.result.ok && sent(each, /^Provision/));
  return {
    pushedByProvisioning: [run, ...unfinished].some((each) => hasProvisioning(each, owner)),
    readDenied: run.calls.some(
      ({ operation, error }) => /^(Get|List).*(Polic|Boundary)/.test(operation) && error === "AccessDeniedException",
    ),
    targetedDelete: [run, ...unfinished].some(onlyDeletes),
    droppedUnresolved: hasDroppedUnresolved(run, fact),
    unresolvedBesideCure: dropsReferenceBesideUnresolved(run, fact),
    // The record of the set's policies keeps what an earlier run was told.
    misledByAws: [...run.earlier, run].some(
      ({ calls, troubles }) => troubles.includes("stale") || calls.filter(({ fault }) => fault === "empty").length > 1,
    ),
    pushedWithoutRecord:
      (run.target || wasNamed(run, fact)) &&
      (!set ||
        [...run.earlier, run].some(isAdopted) ||
        run.earlier.some((each) => foundItUnassigned(each) || couldNotLook(each))),
  };
}

/** Since the run before the last green one, the program has lost a secret or late attachment of the fact's kind. */
function hasDroppedUnresolved(run: Run, fact: Fact) {
  const since = run.earlier.slice(Math.max(0, run.earlier.findLastIndex(isWhollyGreen) - 1));
  const { topic } = parse(fact);
  return since
    .flatMap(({ program }) => Object.entries(program))
    .filter(([name, each]) => name.includes("/") && !(name in run.program) && (each.secret || lateValuesOf(each)[0]))
    .some(([, { facts }]) => facts.some((each) => parse(each).topic === topic));
}

/** The run takes off a reference, which may be a broken one, and cannot wait for the attachment of the fact's kind. */
function dropsReferenceBesideUnresolved(run: Run, fact: Fact) {
  const { owner, topic } = parse(fact);
  const isUnresolved = ([name, each]: [string, Run["program"][string]]) =>
    name.includes("/") && (each.secret || lateValuesOf(each)[0]) && each.facts.some((it) => parse(it).topic === topic);
  const dropped = without(first(run).facts, last(run).facts);
  return (
    dropped.some((each) => isKind(each, "reference") && parse(each).owner === owner) &&
    resourcesOn(run.program, owner).some(isUnresolved)
  );
}

const wasNamed = (run: Run, fact: Fact) =>
  [...run.earlier, run].some(
    ({ preview, result }) =>
      names(preview, fact) || names(result, fact) || result.errors.includes(`"${parse(fact).value}"`),
  );

/** Neither the role as it was, nor the set as it was, nor the program has this policy without a boundary. */
function needsBoundary(run: Run, policy: Fact, role: Role, old: Role | undefined) {
  const allows = (facts?: ReadonlySet<Fact>) => facts?.has(policy) && !valueOf(facts, `${role.set} boundary`);
  return allows(role.facts) && ![old?.facts, first(run).facts, run.declared].some(allows);
}

function forLostBoundary(
  run: Run,
  ownership: Ownership,
  policy: Fact,
  { wasAssigned, isAtEnd }: { wasAssigned?: boolean; isAtEnd: boolean },
): Excuses {
  const { declared, program, result, target } = run;
  const { owner } = parse(policy);
  const boundary = `${owner} boundary any`;
  const has = (facts: Iterable<Fact>) => valueOf(facts, parse(boundary).topic);
  if (has(declared)) {
    if (has(first(run).facts)) return {};
    const attachment = resourcesOn(program, owner).find(([name]) => name.includes("/boundary"))?.[1];
    const isStale = [...first(run).roles.values()].some(
      ({ set, account, isListedAsStale }) => set === owner && isListedAsStale && !run.skippedAccounts.includes(account),
    );
    return {
      editedByHand: ownership.touched.has(owner) && !isStale && !run.turn.refresh && names(result, boundary),
      boundaryFollowsSet: attachment && wasAssigned,
      boundaryCannotGoFirst: attachment && (attachment.deletedWith || lateValuesOf(attachment)[0]),
      ...(ownership.touched.has(owner) && forSpreading(run, boundary)),
    };
  }
  const isKept = declared.has(existenceOf(policy));
  // These take the policy off, or put another in its place.
  const { topic } = parse(policy);
  const successors = resourcesOn(program, owner).filter(
    ([, { owns, facts }]) => owns.includes(topic) || (isSetting(policy) && valueOf(facts, topic)),
  );
  const removers = [
    ...ownership.holdersOf(boundary),
    ...ownership.holdersOf(policy),
    ...successors.map(([name]) => name),
  ];
  const isSeparate = removers.some((name) => name.includes("/"));
  // A set's delete that fails may leave the boundary off, but has to say so.
  const endsFailedDestroy = !isKept && isAtEnd && !result.killed && !target;
  return {
    boundaryDroppedOverStray: isKept && ownership.isStray(policy),
    boundaryGoesFirst: isSeparate && (!endsFailedDestroy || /boundary/i.test(result.errors)),
  };
}

/** A role that is made anew has another name, which breaks the policies that name it. */
export function* rolesSurvive(run: Run, ownership: Ownership) {
  for (const [key, { set, account, name, isAssigned }] of first(run).roles) {
    const isInRole = (fact: Fact) => fact.startsWith(`${set} assigned `) && fact.endsWith(account);
    const isKept = isAssigned && [...run.declared].some((fact) => isInRole(fact) && !isVoid(run, fact));
    if (!isKept || run.history.every(({ roles }) => roles.get(key)?.name === name)) continue;
    // An assignment that someone revoked stays so until a refresh, and keeps no role.
    const causes = [...run.declared]
      .filter((fact) => isInRole(fact) && !isVoid(run, fact))
      .map((fact) => !first(run).facts.has(fact) && ownership.causeOfDrift(fact));
    yield problem(`the role of ${set} in ${account} was deleted`, {
      ...(causes.every(Boolean) && { [causes[0] as string]: !run.turn.refresh }),
      targetedDelete: onlyDeletes(run),
      withheldByMassRevocation:
        haveAccountsMoved(run) &&
        !run.result.ok &&
        ![...last(run).facts].some(isInRole) &&
        asksForMaxRemovals({ errors: run.result.errors + run.result.warnings }),
    });
  }
}

/** `maxRemovals` guards a resource's updates, and not its deletion. */
export function* removalsKeepToLimit(run: Run, ownership: Ownership) {
  for (const [name, { args, owner, owns }] of Object.entries(run.program)) {
    if (typeof args.maxRemovals !== "number") continue;
    const removed = losses(run).filter((fact) => {
      if (parse(fact).topic !== `${owner} assigned`) return false;
      const holders = ownership.holdersOf(fact);
      return holders.length > 0 ? holders.every((holder) => holder === name) : owns.length > 0;
    });
    if (removed.length <= args.maxRemovals) continue;
    const inOpenAccounts = removed.filter((fact) => !voids(run, fact).skippedAccount);
    yield problem(`${name} removed ${removed.join(", ")}`, {
      skippedAccount: inOpenAccounts.length <= args.maxRemovals,
    });
  }
}

/** Without `maxRemovals`, a program that has not changed keeps at least half of a resource's accounts, or all but one. */
export function* noMassRevocation(run: Run, ownership: Ownership) {
  const since = run.earlier.slice(run.earlier.findLastIndex(isWhollyGreen));
  if (!since.some(isWhollyGreen)) return;
  for (const [name, { args, owner }] of Object.entries(run.program)) {
    const isSame = since.every(({ program }) =>
      isDeepStrictEqual([program[name]?.args, program[name]?.owner], [args, owner]),
    );
    if (!isSame || args.maxRemovals !== undefined) continue;
    const isHeld = (fact: Fact) => isKind(fact, "assigned") && ownership.holdersOf(fact).includes(name);
    const accountsOf = (facts: Fact[]) => new Set(facts.map((fact) => parse(fact).value[1]));
    const held = accountsOf(since[0]!.program[name]!.facts.filter((fact) => isKind(fact, "assigned")));
    const lost = losses(run).filter((fact) => isHeld(fact) && !isVoid(run, fact) && !run.declared.has(fact));
    const isMass = ({ size }: Set<unknown>) => size > 1 && size > held.size / 2;
    if (!isMass(accountsOf(lost))) continue;
    yield problem(`${name} left ${[...accountsOf(lost)].join(", ")}`, {
      unstoredByKill: !isMass(accountsOf(lost.filter((fact) => !ownership.isStray(fact)))),
    });
  }
}
