import { isContainer } from "../../reconcile/schema";

/* What the SDK's host of dynamic providers passes on, or takes, without documenting it. */

/** What the engine sends, at any depth, in place of a value that a preview does not know yet. */
export const UNKNOWN = "04da6b54-80e4-46f7-96ec-b56ff0331ba9";

export function holdsUnknown(value: unknown): boolean {
  return value === UNKNOWN || (isContainer(value) && Object.values(value).some(holdsUnknown));
}

/** An `undefined` anywhere in the outputs hangs the engine. */
export function plain<T>(value: T): T {
  return JSON.parse(JSON.stringify(value)) as T;
}

/**
 * An error with `id`, `properties` and `reasons` makes the engine save the resource, and show only the reasons.
 * All that travels in a gRPC header, which should stay under 8 kB and holds the message twice more, so only the first
 * line stays there. A host that ignored the reasons would still fail the run with that.
 */
export function savingResource(error: Error, resource: { id: string; properties: object }): Error {
  return Object.assign(error, resource, { reasons: [error.message], message: error.message.split("\n")[0] });
}

/**
 * The host prints `${error}: ${error.stack}` besides the message, which would bury it under a copy and a trace.
 * The message is complete by itself, whatever a host prints beside it.
 */
export function withoutTrace(error: Error, resource: string): Error {
  return Object.assign(error, { toString: () => "aws-converge", stack: `the error is under ${resource}` });
}
