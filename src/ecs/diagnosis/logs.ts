import { stripVTControlCharacters } from "node:util";
import type { Container, ContainerDefinition, Task } from "@aws-sdk/client-ecs";
import type { Aws } from "../../aws/client/aws";
import { absent, required } from "../../aws/errors";
import { Failure } from "../../reconcile/failure";
import { SECOND } from "../../reconcile/time/duration";
import { LAG } from "../../reconcile/time/lag";
import { shortName } from "../names";
import { unreadable } from "./lines";

const LONGEST_LINE = 4000;
const MOST_PAGES = 25;

interface Stream {
  group: string;
  name: string | undefined;
  region: string;
}

/** The end of a container's log if `logLines` asks for it, and else the command that shows it. */
export async function explainLog(
  aws: Aws,
  task: Task,
  container: Container,
  definition: ContainerDefinition | undefined,
  logLines: number,
): Promise<string[]> {
  const { logDriver, options = {} } = definition?.logConfiguration ?? {};
  const { "awslogs-group": group, "awslogs-stream-prefix": prefix, "awslogs-region": region } = options;
  if (logDriver !== "awslogs" || !group) {
    return logLines > 0 ? [`Container ${container.name} has no log to show: it does not use the awslogs driver.`] : [];
  }
  const name = prefix ? `${prefix}/${container.name}/${shortName(task.taskArn ?? "")}` : container.runtimeId;
  const stream = { group, name, region: region ?? aws.connection.region };
  const command = `Log of container ${container.name}: ${commandFor(stream)}`;
  if (logLines === 0) {
    return [command, "To see its last lines here, set `logLines`, or the stack setting `aws-converge:logLines`."];
  }
  if (!name || stream.region !== aws.connection.region) return [command];
  const shown = (lines: string[]): string[] => (lines.length > 0 ? lines.map((line) => `| ${line}`) : ["It is empty."]);
  return [command, ...(await lastLines(aws, stream, logLines).then(shown, unreadable("It")))];
}

async function lastLines(aws: Aws, stream: Stream, limit: number): Promise<string[]> {
  for (let tries = 0; ; tries++) {
    const messages = (await lastMessages(aws.withTimeout(5 * SECOND), stream, limit).catch(absent)) ?? [];
    if (messages.length > 0 || tries === LAG.logs.length) {
      return messages
        .flatMap((message) => message.trimEnd().split(/\r?\n/))
        .slice(-limit)
        .map(printable);
    }
    await aws.deadline.clock.sleep(LAG.logs[tries]!);
  }
}

/** A page may be short or empty although more comes before it. Only a token that repeats marks the stream's start. */
async function lastMessages(aws: Aws, { group, name }: Stream, limit: number): Promise<string[]> {
  const request = { logGroupName: group, logStreamName: name, limit, startFromHead: false };
  const messages: string[] = [];
  for (let pages = 0, nextToken: string | undefined; pages < MOST_PAGES; pages++) {
    const { events, nextBackwardToken } = await aws.read("logs", "GetLogEvents", { ...request, nextToken });
    messages.unshift(...required(events, "GetLogEvents", "events").map(({ message = "" }) => message));
    if (messages.length >= limit || !nextBackwardToken || nextBackwardToken === nextToken) return messages;
    nextToken = nextBackwardToken;
  }
  if (messages.length > 0) return messages;
  throw new Failure(`Its last ${MOST_PAGES} pages hold no line.`);
}

/** A log's escape codes must not reach the terminal. A line is left out whole, since half a secret is not redacted. */
function printable(line: string): string {
  const text = stripVTControlCharacters(line).replace(/(?!\t)\p{Cc}/gu, " ");
  return text.length > LONGEST_LINE ? `(a line of ${text.length} characters)` : text;
}

function commandFor({ group, name, region }: Stream): string {
  const words = [group, ...(name ? ["--log-stream-names", name] : []), "--since", "1d", "--region", region];
  return `aws logs tail ${words.map(quoted).join(" ")}`;
}

function quoted(word: string): string {
  return /^[\w./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}
