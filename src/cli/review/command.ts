import { Option, type Command } from "commander";
import type { Cloud } from "../../aws/client/cloud";
import type { Terminal } from "../terminal";
import type { ReviewOptions } from "./index";
import { preview } from "./preview";

/** Adds the subcommand. `exitWith` gets its exit code. */
export function addReview(
  program: Command,
  cloud: Cloud,
  terminal: Terminal,
  exitWith: (code: number) => void,
): Command {
  return program
    .command("review")
    .summary("preview the current Pulumi project, and say what it does to access")
    .description(
      "Runs `pulumi preview` with whatever follows `--`, and prints one summary for a pull request, with the danger " +
        "first. Exits with 2 if --fail-on finds that change or cannot rule it out, and with 1 on an error.",
    )
    .usage("[options] [-- <options of pulumi preview>]")
    .argument("[pulumi options...]")
    .addOption(
      new Option("--format <format>", "how to write the result").choices(["markdown", "json"]).default("markdown"),
    )
    .addOption(new Option("--fail-on <change>", "exit with 2 on such a change").choices(["admin", "gain"]))
    .configureHelp({ showGlobalOptions: false })
    .action(async (args: string[], options: ReviewOptions, command: Command) => {
      if (Object.keys(program.opts()).length > 0)
        command.error(
          "error: `review` signs in as the stack does, so it takes no --profile, --region or --instance-arn.",
        );
      // eslint-disable-next-line @typescript-eslint/no-require-imports -- the other subcommands start faster without it.
      const { review } = require("./index") as typeof import("./index");
      const { output, exitCode } = await review(await preview(args, terminal), cloud, options);
      await terminal.print([output]);
      exitWith(exitCode);
    });
}
