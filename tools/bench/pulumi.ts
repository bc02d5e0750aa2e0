import { readFileSync } from "node:fs";
import { join } from "node:path";
import { Project } from "../engine/index.js";
import { checkout, compile } from "../engine/launchers.js";
import type { Simulator } from "../simulator/index.js";
import type { Contender } from "./work.js";

export type Style = "single" | "bulk";

interface Variant {
  /** The same resources, but they do nothing. */
  idle?: boolean;
  /** As `pulumi new` sets it up, with a type check in each command. Otherwise the program is plain JavaScript. */
  typescript?: boolean;
}

const PROGRAMS = "tools/bench/programs/pulumi";

/** A project that starts as slowly as a user's, with one of the two programs if `style` is given. */
export async function projectOf(aws: Simulator, style?: Style, { idle, typescript }: Variant = {}): Promise<Project> {
  const example = typescript ? PROGRAMS : undefined;
  const project = await Project.create(aws, { example, deadlineMs: 600_000, quickStart: false });
  if (!style) return project;
  const read = (name: string): string => readFileSync(join(checkout, PROGRAMS, `${name}.ts`), "utf8");
  const source = idle ? read(style).replace('"pulumi-aws-converge"', '"./idle"') : read(style);
  if (typescript) project.write("index.ts", source);
  else project.program(compile(source));
  if (idle && !typescript) project.write("idle.js", compile(read("idle")));
  return project;
}

export async function pulumi(aws: Simulator, style: Style, variant?: Variant): Promise<Contender> {
  const project = await projectOf(aws, style, variant);
  return {
    async apply(work) {
      project.write("work.json", JSON.stringify(work));
      await project.up("--refresh").ok();
    },
    cleanup: () => project.cleanup(),
  };
}
