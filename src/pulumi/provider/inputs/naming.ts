import { randomInt, randomUUID } from "node:crypto";
import type { Connection } from "../../../aws/client/cloud";
import { SECOND } from "../../../reconcile/time/duration";
import { Failure } from "../../../reconcile/failure";
import { RANDOM_PART } from "../../format";
import type { Request } from "../request";
import type { Args } from "../resource-types";

const DEFAULT_PATTERN = "${name}-${hex(7)}";
const [DIGITS, LETTERS] = ["0123456789", "abcdefghijklmnopqrstuvwxyz"];
const ALPHABETS = { hex: `${DIGITS}abcdef`, alphanum: LETTERS + DIGITS, string: LETTERS, num: DIGITS };

/** The name for a new object that the program gives none. A random one is made anew in each command. */
export async function newName(
  request: Request,
  connection: Connection | undefined,
  args: Args,
): Promise<{ name: string; isRandom: boolean }> {
  if (request.meta.namePattern === false) {
    throw new Failure("It has no `name`, and the stack setting `pulumi:autonaming` disables generated ones.", {
      hint: "Give it a `name`.",
    });
  }
  const pattern = patternOf(request);
  const interrupted = connection && (await interruptedName(request, connection, args));
  if (interrupted) return { name: interrupted, isRandom: false };
  const name = validated(request, pattern.replace(RANDOM_PART, randomPart));
  return { name, isRandom: name !== pattern };
}

/** Whether a replacement of the object of this generated name would get another. */
export function isRenamedByReplacement(request: Request, name: unknown): boolean {
  return patternOf(request) !== name;
}

function patternOf({ meta }: Request, logicalName = meta.name): string {
  return (meta.namePattern || DEFAULT_PATTERN).replaceAll("${name}", () => logicalName);
}

function randomPart(_: string, kind: keyof typeof ALPHABETS | undefined, length: string): string {
  if (!kind) return randomUUID();
  return Array.from({ length: Number(length) }, () => ALPHABETS[kind][randomInt(ALPHABETS[kind].length)]).join("");
}

/** A create that cannot look goes on under a new name, as it would if nothing had been left behind. */
async function interruptedName(request: Request, connection: Connection, args: Args): Promise<string | undefined> {
  const { run, type, urn } = request;
  const { formerUrns = [], predecessor } = run.notesOn(urn);
  const patterns = [undefined, ...formerUrns.map(logicalNameIn)].map((name) => patternOf(request, name));
  // The create itself finds an object of today's name, if that has no random part.
  const prefixes = new Set(patterns.map(fixedStartOf).filter((prefix) => prefix !== patterns[0]));
  const reader = request.reader(connection, "refresh", 30 * SECOND);
  for (const prefix of prefixes) {
    const name = await type.abilities
      ?.findInterrupted?.(args, prefix, request.setting(connection), reader)
      .catch(() => undefined);
    // The marker of the object that is being replaced may have proved impossible to remove.
    if (name !== undefined && name !== predecessor?.args.name) return name;
  }
  return undefined;
}

function fixedStartOf(pattern: string): string {
  return pattern.split(RANDOM_PART)[0]!;
}

function logicalNameIn(urn: string): string {
  return urn.replace(/^(.*?::){3}/, "");
}

function validated({ type, meta }: Request, name: string): string {
  const result = type.spec.schema.arguments.shape.name.safeParse(name);
  if (result.success) return name;
  const room = type.spec.schema.autoNameLength! - (name.length - meta.name.length);
  const [source, other] = meta.namePattern
    ? ["the stack setting `pulumi:autonaming`", "change that setting or its logical name"]
    : ["its logical name", `a logical name of at most ${room} such characters`];
  throw new Failure(`The name made from ${source}, "${name}", is not valid: ${result.error.issues[0].message}`, {
    hint: `Give it a \`name\`, or ${other}.`,
  });
}
