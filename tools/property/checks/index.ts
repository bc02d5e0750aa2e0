import type { Judge, Problem, Property } from "../judge";
import type { Ownership } from "../ownership";
import type { Run } from "../run";
import { accessNeverWidens, noMassRevocation, removalsKeepToLimit, rolesSurvive } from "./access";
import { capacityIsKept, jobsHaveRun, taskRunsOnce, tasksAreRunning } from "./ecs";
import { lossesAreAnnounced, nothingDeclaredIsRevoked, nothingIsTakenUnasked, othersWorkIsLeftAlone } from "./harm";
import { driftIsNamed, driftIsNotMadeUp, errorsAreWorded, secretsStaySecret } from "./messages";
import { declaredIsThere, rolesAreCurrent, undeclaredIsGone } from "./truth";

/** Yields what is wrong with a run, each with the exemptions that could excuse it. `ownership` is as the run found it. */
type Check = (run: Run, ownership: Ownership) => Iterable<Problem>;

/** The other properties are not about one run, and are checked where they come up. */
const CHECKS: [Property, ...Check[]][] = [
  ["green is true", declaredIsThere, undeclaredIsGone, rolesAreCurrent, tasksAreRunning, jobsHaveRun],
  ["nothing declared is revoked", nothingDeclaredIsRevoked],
  ["nothing is taken unasked", nothingIsTakenUnasked],
  ["what others made is left alone", othersWorkIsLeftAlone],
  ["losses are announced", lossesAreAnnounced],
  ["removals keep to their limit", removalsKeepToLimit, noMassRevocation],
  ["access never widens", accessNeverWidens],
  ["roles survive", rolesSurvive],
  ["capacity is kept", capacityIsKept],
  ["a task runs once", taskRunsOnce],
  ["secrets stay secret", secretsStaySecret],
  ["drift is named", driftIsNamed],
  ["drift is not made up", driftIsNotMadeUp],
  ["errors are worded", errorsAreWorded],
];

export function check(run: Run, ownership: Ownership, judge: Judge) {
  for (const [property, ...checks] of CHECKS) {
    for (const problem of checks.flatMap((each) => [...each(run, ownership)])) judge.rule(property, problem);
  }
}
