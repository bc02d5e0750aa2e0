import type { Service, ServiceEvent } from "@aws-sdk/client-ecs";

/* A service's events, newest first, told apart by ID into those of one rollout and those from before. */

type Ids = (string | undefined)[];

const ROLE_REFUSED = /unable to assume the role '([^']+)'/;
const LAUNCH = /has started \d+ tasks|unable to place a task|failed to launch a task/;
const TROUBLE = /unable to|failed|unhealthy|misconfigured|rolling back|throttled|alarm/i;

export function eventsSince(earlier: Ids, service: Service): string[] {
  return own(earlier, service).map(textOf);
}

/** What went wrong, in ECS's whole words and oldest first. Events that differ only in a task's ID count as one. */
export function troublesSince(earlier: Ids, service: Service): string[] {
  const texts = own(earlier, service)
    .filter((event) => TROUBLE.test(textOf(event)))
    .map(({ message = "" }) => message);
  const kinds = texts.map((text) => text.replace(/\(task \w+\)/g, ""));
  return texts.filter((_, index) => kinds.indexOf(kinds[index]!) === index).reverse();
}

/** ECS leaves out a message that it gave in the last six hours, so a lasting fault may show only here. */
export function earlierLaunchTrouble(earlier: Ids, { events = [] }: Service): string | undefined {
  const before = events.filter(({ id }) => earlier.includes(id));
  return before.find((event) => LAUNCH.test(textOf(event)) && TROUBLE.test(textOf(event)))?.message;
}

/** The role that the latest attempt to launch a task failed on. `isIdle` says that the rollout has no task at all. */
export function refusedRole(
  earlier: Ids,
  service: Service,
  isIdle: boolean,
): { role: string; isNews: boolean } | undefined {
  const latest = eventsSince(earlier, service).find((text) => LAUNCH.test(text));
  const role = ROLE_REFUSED.exec(latest ?? (isIdle ? earlierLaunchTrouble(earlier, service) : undefined) ?? "")?.[1];
  return role === undefined ? undefined : { role, isNews: latest !== undefined };
}

function own(earlier: Ids, { events = [] }: Service): ServiceEvent[] {
  return events.filter(({ id }) => !earlier.includes(id));
}

/** Without the service's name, which may hold any of the words that are looked for. */
function textOf({ message = "" }: ServiceEvent): string {
  return message.replace(/^\(service [^)]*\) /, "");
}
