import type { Result } from "../model/model-stack";
import type { Call, FaultSpec } from "../simulator";
import type { Declarations } from "./blueprint";
import type { Trouble, Turn } from "./cases";
import { launches, look, SERVICES } from "./facts";
import { Violation } from "./judge";
import { deletes, type Up } from "./run";
import { ACCOUNTS, type Scene } from "./scene";

const LONGEST_COMMAND = { ms: 6 * 3_600_000, calls: 5000 };

/** Runs commands on the model as a turn asks, and watches AWS meanwhile. */
export class Terminal {
  readonly transcript: { command: string; result: Result; calls: Call[] }[] = [];

  constructor(private readonly scene: Scene) {}

  async preview(program: Declarations, { refresh, adoptExisting }: Turn, target?: string) {
    const { stack } = this.scene;
    stack.settings = { ...stack.settings, adoptExisting };
    const running = stack.preview(withoutMeaning(program), { refresh, target });
    const { result, calls } = await this.follow("preview", { refresh, target }, running);
    for (const { write, operation } of calls) if (write) throw new Violation("previews only read", operation);
    return result;
  }

  /** `others` is what other providers do early in the run. The history starts after that. */
  async up(program: Declarations, turn: Turn, target?: string, others?: () => void): Promise<Up> {
    const { aws, stack } = this.scene;
    const center = aws.identityCenter;
    const { refresh, continueOnError, adoptExisting, parallel, kill, brokenAccount } = turn;
    Object.assign(stack, { parallel, settings: { ...stack.settings, adoptExisting } });
    const faults = turn.troubles.map((trouble) => aws.faults.add(faultOf(trouble)));
    if (brokenAccount !== undefined) center.breakAccount(ACCOUNTS[brokenAccount]!, "Out of order");

    // Only a write changes AWS, at once or when its request ends.
    const history = [look(aws)];
    const launchedBefore = launches(aws).length;
    let isChanging = false;
    aws.afterCall = ({ write }) => {
      if (write || isChanging) history.push(look(aws));
      isChanging = center.openRequests() > 0;
    };

    const stored = [...stack.resources];
    const pendingDeletes = stored.filter(({ replaced }) => replaced).map(({ name }) => name);
    const options = { refresh, continueOnError, target };
    const beforeSteps = others && (() => (others(), history.splice(0, Infinity, look(aws))));
    const running = stack.up(withoutMeaning(program), {
      ...options,
      beforeSteps,
      killAtCall: kill && killPointOf(kill),
    });
    const { result, calls } = await this.follow("up", { ...options, adoptExisting }, running);
    history.push(look(aws));

    const isDeleted = (name?: string) => name && (!(name in program) || deletes({ result, pendingDeletes }, name));
    aws.afterCall = undefined;
    aws.faults.clear();
    for (const id of ACCOUNTS) center.fixAccount(id);
    return {
      ...{ result, calls, history, pendingDeletes },
      troubles: turn.troubles.filter((_, index) => faults[index]!.fired > 0).map(({ kind }) => kind),
      tasks: Object.fromEntries(SERVICES.map((name) => [name, aws.ecs.running(name).map((arn) => arn.split("/")[1]!)])),
      launches: launches(aws),
      launched: launches(aws).slice(launchedBefore),
      dropped: stored
        .filter((each) => isDeleted(each.deletedWith) && !stack.resources.includes(each))
        .map(({ name }) => name),
    };
  }

  private async follow(verb: string, options: object, running: Promise<Result>) {
    const { aws, clock } = this.scene;
    const ended = new AbortController();
    const result = await Promise.race([running, clock.sleep(LONGEST_COMMAND.ms, ended.signal).catch(() => undefined)]);
    ended.abort("ended");
    const calls = aws.calls.splice(0);
    if (!result || calls.length > LONGEST_COMMAND.calls) throw new Violation("runs end", `${calls.length} calls`);

    const flags = Object.entries(options).flatMap(([name, value]) =>
      value ? `--${name}${value === true ? "" : `=${value}`}` : [],
    );
    this.transcript.push({ command: [verb, ...flags].join(" "), result, calls });
    return { result, calls };
  }
}

/** The package must not see what the checks take a program to mean. */
function withoutMeaning(program: Declarations) {
  return Object.fromEntries(
    Object.entries(program).map(([name, { owner, facts, owns, secrets, job, ...rest }]) => [name, rest]),
  );
}

/** A denial comes once or lasts for the rest of the run. It never follows the effect: AWS tells no such lie. */
function faultOf({ kind, on, when, skip, times }: Trouble): FaultSpec {
  const pattern = new RegExp(`^(${on})`);
  const where = { skip, match: (_: unknown, { operation }: Call) => pattern.test(operation) };
  // A call that AWS has throttled or refused has had no effect.
  if (kind !== "denied")
    return { ...where, kind, when: kind === "throttle" || kind === "conflict" ? "before" : when, times };
  return { ...where, kind: { type: "AccessDeniedException", message: "Not today" }, times: times > 1 ? Infinity : 1 };
}

function killPointOf({ atWrite, callsLater }: NonNullable<Turn["kill"]>) {
  return (calls: Call[]) => calls.slice(0, calls.length - callsLater).filter(({ write }) => write).length >= atWrite;
}
