import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { Project } from "../../tools/engine";
import { checkout } from "../../tools/engine/launchers";

/** The test's project has its folder, its packages and its stack already. */
const ALREADY_DONE = /^(mkdir|npm|pulumi stack init) /;

/** Follows a getting-started page in a project, block by block, as its reader would. */
export class Walkthrough {
  private readonly blocks: { language: string; text: string }[];

  constructor(
    page: string,
    private readonly project: Project,
  ) {
    const fences = readFileSync(join(checkout, page), "utf8").matchAll(/^```(\w+)\n([^]*?)^```/gm);
    this.blocks = [...fences].map(([, language, text]) => ({ language: language!, text: text! }));
  }

  get isFinished(): boolean {
    return this.blocks.length === 0;
  }

  /** Runs the first commands and saves the program. */
  async setUp(): Promise<void> {
    await this.run("succeeds");
    this.project.write("index.ts", this.take("ts"));
  }

  /** Runs the next commands, of which only the last may fail, and holds its output against what the page shows. */
  async run(outcome: "succeeds" | "fails"): Promise<void> {
    const commands = this.take("sh").trim().split("\n");
    const last = commands.pop()!;
    for (const command of commands.filter((each) => !ALREADY_DONE.test(each))) {
      if (command.startsWith("pulumi ")) await this.pulumi(command).ok();
      else execFileSync("sh", ["-c", command], { cwd: this.project.dir });
    }
    const { code, output } = await this.pulumi(last);
    expect({ outcome: code === 0 ? "succeeds" : "fails", output }).toEqual({ outcome, output });
    if (this.blocks[0]?.language === "text") expect(output).toMatch(patternOf(this.take("text")));
  }

  private pulumi(command: string) {
    const args = command.split(" ").slice(1);
    return this.project.pulumi(...args, ...(args[0] === "config" ? [] : ["--yes"]));
  }

  private take(language: string): string {
    const block = this.blocks.shift();
    expect(block?.language).toBe(language);
    return block!.text;
  }
}

/** `...` stands for anything, and the engine indents as it likes. */
export function patternOf(shown: string): RegExp {
  const literal = (text: string) => text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&").replace(/\s+/g, "\\s+");
  return new RegExp(
    shown
      .split("...")
      .map((part) => literal(part.trim()))
      .join("[^]*?"),
  );
}
