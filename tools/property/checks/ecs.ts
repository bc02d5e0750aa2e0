/* What runs in ECS, during a run and after it. */
import { isDeepStrictEqual } from "node:util";
import type { BeyondGreen } from "../exemptions";
import { parse, SERVICES, valueOf, without, type Fact } from "../facts";
import { problem } from "../judge";
import type { Ownership } from "../ownership";
import { first, isBrokenRevision, isWhollyGreen, last, resourcesOn, sent, type Run } from "../run";

const countOf = (service: string, facts: Iterable<Fact>) => Number(valueOf(facts, `${service} count`) ?? NaN);

/** A service that differs from the program has been judged for that. */
export function* tasksAreRunning(run: Run, ownership: Ownership) {
  if (!isWhollyGreen(run)) return;
  const { declared, tasks } = run;
  const differing = without(declared, last(run).facts).map((fact) => parse(fact).owner);
  for (const service of SERVICES) {
    const revision = valueOf(declared, `${service} revision`);
    if (!revision || differing.includes(service)) continue;
    const expected = Array(countOf(service, last(run).facts)).fill(revision);
    // A run that waits only until they are healthy may leave older tasks to stop.
    const mayOverlap = [...run.earlier, run].some(({ program }) =>
      resourcesOn(program, service).some(([, { args }]) => args.waitUntil === "healthy"),
    );
    const newest = mayOverlap ? tasks[service]!.slice(tasks[service]!.length - expected.length) : tasks[service]!;
    if (newest.join() === expected.join()) continue;
    const hasDeployedIt = run.earlier.some(
      (each) =>
        isWhollyGreen(each) &&
        each.declared.has(`${service} revision ${revision}`) &&
        !countOf(service, last(each).facts),
    );
    const isLeftAlone =
      hasDeployedIt &&
      ownership.touched.has(service) &&
      !sent(run, /^(Create|Update)Service/) &&
      !countOf(service, declared);
    yield problem<BeyondGreen>(`${service} runs [${tasks[service]}] instead of [${expected}]`, {
      leftByKilledRun: ownership.isNamesake(run, `${service} exists`) && !run.turn.refresh,
      failsOnlyWhenScaled: isLeftAlone && service === "web" && isBrokenRevision(`web revision ${revision}`),
    });
  }
}

/** For as long as the service is active, even if its delete fails. */
export function* capacityIsKept(run: Run) {
  for (const service of SERVICES) {
    const before = countOf(service, first(run).facts);
    const floor = Math.min(before, countOf(service, run.declared) || Infinity);
    for (const count of run.history.map(({ facts }) => countOf(service, facts))) {
      if (count < floor) yield problem(`the count of ${service} fell from ${before} to ${count}`);
    }
  }
}

function taskOf(run: Run | undefined) {
  const [name, declared] = resourcesOn(run?.program ?? {}, "migrate")[0] ?? [];
  return declared && { name: name!, ...declared };
}

/** Whether the program has changed the task since the run before, if that one saw it through. */
function hasChanged(run: Run) {
  const previous = run.earlier.at(-1);
  const [was, is] = [taskOf(previous), taskOf(run)];
  if (!was || !is || !isWhollyGreen(previous!)) return undefined;
  return !isDeepStrictEqual(was.args, is.args) || ![is.name, ...(is.aliases ?? [])].includes(was.name);
}

export function* jobsHaveRun(run: Run) {
  const job = taskOf(run)?.job;
  if (!job || !isWhollyGreen(run)) return;
  // The latest task counts for a change too, if the run that started it was killed before it could store that.
  const isLatestUnseen = [...run.earlier, run].findLast(({ launched }) => launched.length > 0)?.result.killed;
  const candidates = !hasChanged(run) ? run.launches : isLatestUnseen ? run.launches.slice(-1) : run.launched;
  if (!candidates.some((each) => each.job === job && each.hasSucceeded)) yield problem(`"${job}" has not succeeded`);
}

/** Whether the run before this one launched the same task, for a resource that had seen an earlier one through. */
function isRetriedUpdate(run: Run) {
  const [good, interrupted] = run.earlier.slice(-2);
  if (!good || !interrupted || !isWhollyGreen(good) || interrupted.launched.length === 0) return false;
  const [before, was, is] = [good, interrupted, run].map(taskOf);
  return before?.name === is?.name && was?.name === is?.name && isDeepStrictEqual(was?.args, is?.args);
}

/** At most once in a run, never beside another, and only for a reason. */
export function* taskRunsOnce(run: Run) {
  const [launch, another] = run.launched;
  if (!launch) return;
  if (another) yield problem(`one run started ${run.launched.length} tasks`);
  if (launch.job !== taskOf(run)?.job) yield problem(`"${launch.job}" is not declared`);
  if (hasChanged(run) === false) yield problem(`"${launch.job}" ran again, although nothing had changed`);

  const previous = run.launches.at(-1 - run.launched.length);
  if (previous?.hasSucceeded && isRetriedUpdate(run)) {
    const taskForgotten = run.turn.byHand.includes("wait until ECS forgets the task");
    yield problem(`"${launch.job}" ran again after it had succeeded`, { taskForgotten });
  }
  if (previous && previous.stopsAt > launch.createdAt) {
    const starter = run.earlier.findLastIndex(({ launched }) => launched.length > 0);
    const { name, aliases = [] } = taskOf(run)!;
    const isRenamed = ![name, ...aliases].includes(taskOf(run.earlier[starter])?.name ?? "");
    yield problem(`"${launch.job}" ran beside "${previous.job}"`, { taskOfAnotherName: isRenamed });
  }
}
