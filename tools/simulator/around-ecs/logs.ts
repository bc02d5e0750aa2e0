import { AwsError } from "../aws-error.js";
import type { Ecs } from "../ecs/ecs.js";
import { JsonService } from "./json-service.js";

const PAGE_SIZE = 50;

/** CloudWatch Logs. Its streams are what ECS's tasks have printed. */
export class Logs extends JsonService {
  /** How many empty pages come first when a stream is read from its end. */
  emptyPages = 0;
  private readonly groups = new Set<string>();

  constructor(private readonly ecs: Ecs) {
    super("logs", "Logs_20140328");
  }

  /** Returns its name. */
  addGroup(name: string) {
    this.groups.add(name);
    return name;
  }

  protected readonly operations = {
    DescribeLogGroups: ({ logGroupNamePrefix = "", nextToken = "0" }: any) => {
      const names = [...this.groups].filter((name) => name.startsWith(logGroupNamePrefix)).sort();
      const end = Number(nextToken) + PAGE_SIZE;
      return {
        logGroups: names.slice(Number(nextToken), end).map((logGroupName) => ({ logGroupName })),
        nextToken: end < names.length ? String(end) : undefined,
      };
    },
    GetLogEvents: ({ logGroupName, logStreamName, limit = 10_000, startFromHead = false, nextToken }: any) => {
      const lines = this.ecs.printed(logGroupName, logStreamName);
      if (!lines) throw new AwsError("ResourceNotFoundException", "The specified log stream does not exist.");
      if (startFromHead) return page(lines, 0, limit);
      const end = nextToken ? Number(nextToken.slice(2)) : lines.length + this.emptyPages;
      return page(lines, end > lines.length ? end - 1 : Math.max(0, end - limit), end);
    },
  };
}

/** A position past the last line stands for a stretch of time in which nothing was printed. */
function page(lines: string[], start: number, end: number) {
  const events = lines.slice(start, end).map((message) => ({ message }));
  return { events, nextForwardToken: `f/${end}`, nextBackwardToken: `b/${start}` };
}
