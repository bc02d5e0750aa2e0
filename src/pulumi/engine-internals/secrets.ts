import { isDeepStrictEqual } from "node:util";
import type { Inputs, Outputs } from "../format";

/*
 * The engine makes an output secret only where the input of the same key is, or in a refresh the old output. That lets
 * a secret out when its key was missing for a while, or when the program has dropped it and AWS still has it.
 */

/** How the engine's protocol marks a secret. It takes one from any provider, also one that it sends none.
 * An engine that ignored it would still keep secret each output whose input is. */
const SIGNATURE = { "4dabf18193072939515e22adb298388d": "1b47061264138c4ac30d75fd1eb44270" };

/** The keys of these inputs or outputs that hold a secret. */
export function secretKeys({ __converge, __state }: Partial<Outputs>): string[] {
  return [...(__converge?.secret ?? []), ...(__converge?.secretOutputs ?? []), ...(__state?.secret ?? [])];
}

/** Of `keys` and the secrets of `olds`: those that `inputs` do not mark, and whose output is not the program's or is `unfinished`. */
export function leftoverSecrets(
  keys: string[],
  olds: Partial<Inputs>,
  inputs: Inputs,
  outputs: Record<string, unknown>,
  unfinished: string[] = [],
): string[] {
  return [...new Set([...keys, ...secretKeys(olds)])].filter(
    (key) =>
      !olds.__converge?.secretOutputs?.includes(key) &&
      !secretKeys(inputs).includes(key) &&
      (unfinished.includes(key) || (outputs[key] !== undefined && !isDeepStrictEqual(outputs[key], inputs[key]))),
  );
}

/** The call's result or partial failure, with the secrets among its outputs marked for the engine. */
export async function markingSecrets<T extends { outs?: Outputs; props?: Outputs }>(call: Promise<T>): Promise<T> {
  const result = await call.catch((error: { properties?: Outputs }) =>
    Promise.reject(Object.assign(error, { properties: marked(error.properties) })),
  );
  return {
    ...result,
    ...(result.outs && { outs: marked(result.outs) }),
    ...(result.props && { props: marked(result.props) }),
  };
}

/** What was seen on a set may be another resource's secret, or the digest of one. */
export function withSecretRecord<T extends { inputs?: Inputs }>(checked: T): T {
  const { inputs } = checked;
  const record = inputs?.__converge.policies;
  if (!inputs || !record?.seen?.length) return checked;
  const policies = { ...record, seen: { ...SIGNATURE, value: record.seen } };
  return { ...checked, inputs: { ...inputs, __converge: { ...inputs.__converge, policies } } };
}

function marked(outputs: Outputs | undefined): Outputs | undefined {
  if (!outputs) return outputs;
  if (secretKeys(outputs).length === 0 && !outputs.__state?.policies?.seen?.length) return outputs;
  const keys = [...secretKeys(outputs), ...(outputs.__converge.derived ?? []), "__state"];
  const secrets = keys.filter((key) => key in outputs).map((key) => [key, { ...SIGNATURE, value: outputs[key] }]);
  return { ...outputs, ...Object.fromEntries(secrets) };
}
