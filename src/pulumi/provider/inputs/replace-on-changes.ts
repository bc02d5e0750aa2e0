import { isDeepStrictEqual } from "node:util";
import { Failure } from "../../../reconcile/failure";
import { isContainer } from "../../../reconcile/schema";
import { holdsUnknown, UNKNOWN } from "../../engine-internals/protocol";
import { parsePath } from "./ignore-changes";
import type { Request } from "../request";
import type { Args } from "../resource-types";

/**
 * Which of the changed arguments the `replaceOnChanges` option covers. The engine matches it against the changed keys
 * that a provider returns, and the host of dynamic providers passes none on.
 */
export function forcedReplaces(request: Request, changed: string[], args: Args, recorded: Args): string[] {
  const { run, type, inputs, meta, urn } = request;
  const paths = (meta.replaceOnChanges ?? []).map(parsePath);
  const goal = (name: string): unknown => (holdsUnknown(inputs[name]) ? inputs[name] : args[name]);
  const forced = changed.filter((name) =>
    paths.some(([first, ...rest]) => (first === name || first === "*") && differAt(rest, goal(name), recorded[name])),
  );
  const isCertain = forced.some((name) => !holdsUnknown(inputs[name]));
  const canCoexist = run.notesOn(urn).getsNewName || type.spec.schema.ownsNoObject;
  if (!isCertain || canCoexist || meta.deleteBeforeReplace) return forced;
  throw new Failure(
    `\`replaceOnChanges\` asks to replace it for the change of ${forced.join(" and ")}, but AWS cannot hold the new ` +
      "one beside the old. Nothing was changed.",
    { hint: "Add the option `deleteBeforeReplace: true` if it may be gone for a while, or remove `replaceOnChanges`." },
  );
}

function differAt([step, ...rest]: string[], goal: unknown, recorded: unknown): boolean {
  if (step === undefined || goal === UNKNOWN) return !isDeepStrictEqual(goal, recorded);
  const [a, b] = [goal, recorded].map((value) => (isContainer(value) ? value : {})) as [Args, Args];
  return (step === "*" ? Object.keys({ ...a, ...b }) : [step]).some((key) => differAt(rest, a[key], b[key]));
}
