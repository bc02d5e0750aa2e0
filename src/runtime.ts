/*
 * What the stub in users' state requires, as `pulumi-aws-converge/runtime`. The path and the exports are a stored
 * format: every later release must keep them. Programs have no use for this module.
 */
import { systemClock } from "./reconcile/time/clock";
import { providerFor, type Provider } from "./pulumi/provider";
import { engineLog } from "./pulumi/engine-internals/engine-log";
import { engineAddress, exitWithEngine } from "./pulumi/engine-internals/engine-watch";
import { Run } from "./pulumi/provider/run";
import { markingSecrets, withSecretRecord } from "./pulumi/engine-internals/secrets";

const engine = engineAddress();
if (engine) exitWithEngine(engine);

const run = new Run(systemClock, engineLog(engine));

const provider = providerFor(run);

export const { configure, diff, remove } = provider;
export const check: Provider["check"] = (...args) => provider.check(...args).then(withSecretRecord);
export const create: Provider["create"] = (...args) => markingSecrets(provider.create(...args));
export const read: Provider["read"] = (...args) => markingSecrets(provider.read(...args));
export const update: Provider["update"] = (...args) => markingSecrets(provider.update(...args));
