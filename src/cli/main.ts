import { Command, CommanderError, InvalidArgumentError, Option } from "commander";
import { Cloud } from "../aws/client/cloud";
import { Failure } from "../reconcile/failure";
import { withRightPlace } from "../ssoadmin/api/instances";
import { access } from "./access";
import type { Tag } from "./filters";
import { FORMATS } from "./formats";
import { importProgram } from "./import";
import { Inventory, type SignInOptions } from "./inventory";
import { addReview } from "./review/command";
import { rollout, withRolloutOptions } from "./rollout";
import { stale } from "./stale";
import { Terminal, type Host } from "./terminal";

const NAME = "pulumi-aws-converge";

/** A subcommand has read everything by the time it resolves, so that going through `output` cannot fail. */
interface Result {
  output: Iterable<string>;
  exitCode?: number;
}

/** Runs the command, and resolves to its exit code. Standard output gets the whole result or nothing. */
export async function main(argv: string[], host: Host): Promise<number> {
  const terminal = new Terminal(host);
  const cloud = new Cloud(host.clock);
  let exitCode = 0;

  const running =
    <Options>(subcommand: (inventory: Inventory, options: Options) => Promise<Result>) =>
    async (options: Options, command: Command): Promise<void> => {
      const inventory = await Inventory.open(cloud, terminal, command.optsWithGlobals<SignInOptions>());
      const result = await subcommand(inventory, options).catch(async (error: unknown) => {
        throw error instanceof Failure ? await withRightPlace(inventory.aws, inventory.instance.arn, error) : error;
      });
      await terminal.print(result.output);
      exitCode = result.exitCode ?? 0;
    };

  const program = new Command(NAME)
    .description(
      "Reports on IAM Identity Center and ECS deployments, whatever manages them. It only reads, and only `review` needs a Pulumi project.",
    )
    .option("--profile <name>", "the AWS profile to sign in with", notBlank)
    .option("--region <region>", "the region of the Identity Center instance or the ECS service", notBlank)
    .option("--instance-arn <arn>", "the instance, if the account sees several", notBlank)
    .configureHelp({ showGlobalOptions: true })
    .configureOutput({ writeOut: host.stdout, writeErr: host.stderr })
    .showHelpAfterError("Add --help to see the options and examples.")
    .exitOverride()
    .addHelpText(
      "after",
      examples("stale --profile management", "access --account payments-prod", "import > index.ts"),
    );

  program
    .command("stale")
    .summary("list the permission sets that are out of date in an account")
    .description(
      "Lists each permission set that is out of date, its accounts, and the last failure that AWS recorded. " +
        "Exits with 0 if there is none, 2 if there are some, and 1 on an error.",
    )
    .addOption(format())
    .addHelpText("after", examples("stale", "stale --region eu-west-1 --format json"))
    .action(running(stale));

  program
    .command("access")
    .summary("list who can get into which account")
    .description(
      "Lists one row for each account, permission set and principal. A filter may be repeated to match any of its " +
        "values, and a row must match every kind of filter that is given. In a name, * stands for any text.",
    )
    .option("--account <name-or-id>", "only this account", collect)
    .option("--ou <path-or-id>", "only the accounts at any depth under this OU", collect)
    .option("--tag <key=value>", "only the accounts with this tag; each key that is given must match", collectTag)
    .option("--principal <name-or-id>", "only this group or user", collect)
    .addOption(permissionSet())
    .option("--admin", "only the permission sets that make someone an administrator")
    .option("--users", "list each group's members in its place")
    .addOption(exhaustive())
    .addOption(format())
    .addHelpText(
      "after",
      examples(
        "access --account payments-prod --users",
        "access --principal ada@example.com --users",
        "access --admin --ou Workloads/Prod --users",
        "access --tag env=prod --permission-set 'Dev*'",
        "access --format csv > access.csv",
      ),
    )
    .action(running(access));

  program
    .command("import")
    .summary("write a Pulumi program for what exists")
    .description(
      "Writes a TypeScript program for the permission sets, policies and assignments that exist. Its first " +
        "`pulumi up` adopts them, and writes nothing to AWS except to provision the sets that are out of date.",
    )
    .addOption(permissionSet())
    .option("--by-ou", "name an OU where all its accounts have the access, which also grants its future accounts")
    .option("--include-control-tower", "also adopt the sets and assignments that AWS Control Tower owns")
    .addHelpText("after", examples("import > index.ts", "import --by-ou --permission-set Developer > developer.ts"))
    .action(running(importProgram));

  addReview(program, cloud, terminal, (code) => (exitCode = code)).addHelpText(
    "after",
    examples("review > review.md", "review --fail-on admin -- --stack prod --refresh"),
  );

  withRolloutOptions(program.command("rollout"))
    .addHelpText("after", examples("rollout --cluster prod --service web --task-definition web:42 --log-lines 20"))
    .action(async (_, command: Command) => {
      const result = await rollout(cloud, terminal, command.optsWithGlobals());
      await terminal.print(result.output);
      exitCode = result.exitCode;
    });

  try {
    await program.parseAsync(argv, { from: "user" });
    return exitCode;
  } catch (error) {
    if (error instanceof CommanderError) return error.exitCode;
    terminal.fail(error);
    return 1;
  } finally {
    cloud.close();
  }
}

function format(): Option {
  return new Option("--format <format>", "how to write the result").choices(FORMATS).default("table");
}

function permissionSet(): Option {
  return new Option("--permission-set <name-or-id>", "only this permission set").argParser(collect);
}

function exhaustive(): Option {
  return new Option(
    "--exhaustive",
    "read each set in each account even in a large organization, to find what deleted users and groups left behind",
  );
}

/** An unset shell variable must not turn into the default profile, or into no filter. */
function notBlank(value: string): string {
  if (value.trim() === "") throw new InvalidArgumentError("It is empty.");
  return value.trim();
}

function collect(value: string, earlier: string[] = []): string[] {
  return [...earlier, notBlank(value)];
}

function collectTag(text: string, earlier: Tag[] = []): Tag[] {
  const [, key, value] = /^([^=]+)=(.*)$/.exec(text) ?? [];
  if (key === undefined || value === undefined) throw new InvalidArgumentError("Write it as KEY=VALUE.");
  return [...earlier, { key, value }];
}

function examples(...lines: string[]): string {
  return ["\nExamples:", ...lines.map((line) => `  $ npx --no ${NAME} ${line}`)].join("\n");
}
