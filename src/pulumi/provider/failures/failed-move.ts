import type { Outputs } from "../../format";

const REFRESH_HINT =
  "Until that succeeds, Pulumi keeps the inputs of the @pulumi/aws resource, and a refresh fails with " +
  '"code must be a string" unless PULUMI_ENABLE_LEGACY_REFRESH_DIFF=true is set.';

/**
 * Answers for a move from @pulumi/aws that failed part of the way.
 *
 * After a partial failure the engine keeps the old inputs, and no refresh survives those beside our outputs. A plain
 * failure is worse: with `--continue-on-error` the engine then deletes the provider of the resource that it keeps.
 * So a move that only failed to heal is stored as done, and the program fails the run when it sees the outputs.
 * That would let dependents go ahead, so a move that also changes an argument has to fail here.
 */
export function answerFailedMove(
  error: Error,
  saved: { id: string; properties: Outputs },
  changesArguments: boolean,
): { id: string; outs: Outputs } {
  if (changesArguments) throw Object.assign(error, { message: `${error.message}\n${REFRESH_HINT}` });
  const { id, properties } = saved;
  return { id, outs: { ...properties, __state: { ...properties.__state, failure: error.message } } };
}
