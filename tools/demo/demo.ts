import { deepEqual, equal, match, notEqual, ok } from "node:assert/strict";
import { delimiter, dirname, join } from "node:path";
import { startCommand } from "../engine/command.js";
import { Project } from "../engine/index.js";
import { checkout } from "../engine/launchers.js";
import { Simulator } from "../simulator/index.js";

const ROLE_DELAY_MS = 5000;
const ACCOUNTS = { "payments-dev": "111122223333", "payments-prod": "444455556666", "search-prod": "777788889999" };

const SUMMARY = `
What you saw
  1. A service waited for an IAM role that was seconds old.
  2. An account that missed a change failed the run, and one more \`up\` healed it.
  3. A review put the dangerous change first, and could fail the pipeline for it.
  4. A deploy that ECS rolled back was red, with its cause.

Where to go next
  examples/getting-started/index.ts          the program that just ran
  docs/getting-started-identity-center.md    your first permission set
  docs/getting-started-ecs.md                your first service
  docs/trying-on-aws.md                      a careful first try on a real account
`;

/** Runs the root Pulumi.yaml with the real CLI against the simulator. It throws if anything is not as it tells. */
export async function demo(print: (text: string) => void): Promise<void> {
  const aws = await Simulator.start();
  const { identityCenter, organization, directory, ecs } = aws;
  const accountIds = Object.entries(ACCOUNTS).map(([name, id]) => organization.addAccount({ id, name }));
  const lacking = ACCOUNTS["search-prod"];
  organization.createPolicy(accountIds.slice(0, 2), "audit-read");
  directory.addGroup("Contractors");
  const roleArn = ecs.addRole("web", { usableAfterMs: ROLE_DELAY_MS, from: "first use" });
  const good = ecs.addTaskDefinition("web");

  const project = await Project.create(aws, {
    example: "examples/getting-started",
    // Checking the types of @pulumi/aws would add seconds to each command.
    env: { PULUMI_NODEJS_TRANSPILE_ONLY: "true" },
    config: {
      "getting-started:accountIds": accountIds,
      "getting-started:groupId": directory.addGroup("Auditors"),
      "getting-started:cluster": ecs.addCluster("main"),
      "getting-started:taskDefinition": good,
      "getting-started:targetGroupArn": ecs.addTargetGroup("web"),
    },
  });
  project.upstream({ resources: { web: { outputs: { name: "web", arn: roleArn } } } });
  const inCheckout = ["--cwd", checkout, "--config-file", join(project.dir, `Pulumi.${project.stack}.yaml`)];

  const tell = (text: string): void => print(`\n━━ ${text}\n`);

  /** Shows the first status line that matches, the messages about our resources, and how the run ended. */
  async function up(status?: RegExp) {
    print("\n$ pulumi up\n");
    const result = await project.up(...inCheckout);
    const waiting = status?.exec(result.output)?.[0];
    print(
      [
        ...(waiting ? [`  ${waiting}`] : []),
        ...messagesIn(result.output),
        result.code === 0 ? "  ✔ green" : "  ✘ red",
        "",
      ].join("\n"),
    );
    return result;
  }

  function converge(args: string[], ...passedOn: string[]) {
    print(`\n$ npx --no pulumi-aws-converge ${args.join(" ")}\n`);
    const PATH = [dirname(project.engine), project.env.PATH].join(delimiter);
    const env = { ...project.env, PATH, AWS_ENDPOINT_URL: aws.url, AWS_REGION: aws.region };
    const command = [join(checkout, "dist/cli/bin.js"), ...args, ...passedOn];
    return startCommand(process.execPath, command, { cwd: project.dir, env, deadlineMs: 120_000 });
  }

  try {
    print("The real Pulumi CLI, against a simulated AWS. Its progress rows are left out.\n");
    tell(
      `1. A new stack. IAM takes ${ROLE_DELAY_MS / 1000} s to spread the service's role, and the service waits for it.`,
    );
    const waiting = /waiting for .*role.* left\)/;
    const first = await up(waiting);
    deepEqual([first.code, waiting.test(first.output)], [0, true]);
    const refusals = aws.callsTo("CreateService").filter(({ error }) => error).length;
    const running = (): string[] => ecs.running(ecs.services()[0]!.serviceArn);
    ok(refusals > 0);
    deepEqual(running(), [good, good]);
    print(`\nThe simulator: ECS refused the role ${refusals} times, and now runs 2 tasks.\n`);

    tell('2. The program attaches the policy "audit-read", which search-prod lacks.');
    project.setConfig({ "getting-started:policyName": "audit-read" });
    notEqual((await up()).code, 0);
    deepEqual(identityCenter.staleAccounts("Auditors"), [lacking]);

    tell(
      "2, continued. Someone creates the policy there. The account still has its old role, until one plain `up` heals it.",
    );
    organization.createPolicy(lacking, "audit-read");
    aws.clearCalls();
    equal((await up()).code, 0);
    const writes = aws.writes().map(({ operation }) => operation);
    deepEqual([writes, identityCenter.staleAccounts("Auditors")], [["ProvisionPermissionSet"], []]);
    print(`\nThe simulator: the only write was ${writes}, and all 3 accounts have the policy.\n`);

    tell("3. A pull request gives contractors a new permission set. What does that do to access?");
    project.setConfig({ "getting-started:adminGroup": "Contractors" });
    aws.clearCalls();
    const review = await converge(["review", "--fail-on", "admin"], "--", "--stack", project.stack, ...inCheckout);
    print(`${review.stdout}  ✘ exit code ${review.code}, so the pipeline asks for a second approval\n`);
    match(review.stdout, /Contractors.*payments-prod/);
    deepEqual([review.code, aws.writes()], [2, []]);

    tell("4. That one is turned down. The next deploys an image that was never pushed, and ECS rolls it back.");
    const bad = ecs.addTaskDefinition("web", { tasks: "missing image" });
    project.setConfig({ "getting-started:adminGroup": undefined, "getting-started:taskDefinition": bad });
    const deploy = await up();
    notEqual(deploy.code, 0);
    match(deploy.output, /rolled back to web:1[^]*CannotPullContainerError/);
    deepEqual(running(), [good, good]);
    print(`\nThe simulator: the service still runs 2 tasks of web:1.\n${SUMMARY}`);
  } finally {
    await project.cleanup();
    await aws.stop();
  }
}

/** The engine's closing diagnostics, without those of the stack itself. */
function messagesIn(output: string): string[] {
  const [, diagnostics = ""] = /^Diagnostics:\n([^]*?)^(?:Outputs|Resources):/m.exec(output) ?? [];
  return diagnostics
    .split(/^(?= {2}\S)/m)
    .filter((section) => section.includes("aws-converge/"))
    .flatMap((section) => section.replace("pulumi-nodejs:dynamic/aws-converge/", "").split("\n"))
    .filter((line) => line.trim() !== "");
}

if (require.main === module) {
  demo((text) => process.stdout.write(text)).catch((error: unknown) => {
    console.error(error);
    process.exitCode = 1;
  });
}
