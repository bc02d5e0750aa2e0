import { SSOAdmin } from "@aws-sdk/client-sso-admin";
import { main } from "../../src/cli/main";
import { worlds, type World } from "../../tools/model/world";
import type { Simulator } from "../../tools/simulator";

export const READ_ONLY = "arn:aws:iam::aws:policy/ReadOnlyAccess";

/**
 * Workloads/Prod holds payments-prod and search-prod, Workloads/Dev holds payments-dev, and sandbox is under the root.
 * Auditors (ada) read everywhere. Developers (ada, grace) develop in two accounts, and grace in a third.
 */
export function arrangeOrganization({ organization, directory, identityCenter: center }: Simulator) {
  const workloads = organization.addOu("Workloads");
  const [prod, dev] = [organization.addOu("Prod", workloads), organization.addOu("Dev", workloads)];
  const tags = { env: "prod" };
  const accounts = {
    payments: organization.addAccount({ id: "111111111111", name: "payments-prod", parentId: prod, tags }),
    search: organization.addAccount({ id: "222222222222", name: "search-prod", parentId: prod, tags }),
    dev: organization.addAccount({ id: "333333333333", name: "payments-dev", parentId: dev }),
    sandbox: organization.addAccount({ id: "044444444444", name: "sandbox" }),
  };
  const people = {
    auditors: directory.addGroup("Auditors"),
    developers: directory.addGroup("Developers"),
    ada: directory.addUser("ada", { email: "ada@example.com" }),
    grace: directory.addUser("grace"),
  };
  directory.addMembers(people.auditors, people.ada);
  directory.addMembers(people.developers, people.ada, people.grace);

  const sets = {
    audit: center.createSet("Audit", { managedPolicyArns: [READ_ONLY] }),
    develop: center.createSet("Develop", { sessionDuration: "PT8H" }),
  };
  center.assign("Audit", Object.values(accounts), people.auditors);
  center.assign("Develop", [accounts.dev, accounts.sandbox], people.developers);
  center.assign("Develop", accounts.search, people.grace);
  return { center, organization, directory, accounts, people, sets, units: { workloads, prod, dev } };
}

/** Runs the command in this process, against the world's simulator and on its clock. */
export function commandIn({ aws, clock }: World) {
  Object.assign(process.env, { AWS_ENDPOINT_URL: aws.url, AWS_REGION: aws.region });
  async function run(...argv: string[]) {
    const printed = { stdout: "", stderr: "" };
    aws.clearCalls();
    const code = await main(argv, {
      clock,
      stdout: (text) => (printed.stdout += text),
      stderr: (text) => (printed.stderr += text),
    });
    expect(aws.writes()).toEqual([]);
    return { code, ...printed };
  }
  async function json(...argv: string[]): Promise<Record<string, string | null>[]> {
    const { stdout, stderr } = await run(...argv, "--format", "json");
    expect(stderr).not.toContain("error:");
    return JSON.parse(stdout);
  }
  return { run, json };
}

/** Call at the top of a test file. */
export function organizations() {
  const start = worlds();
  return async () => {
    const world = await start();
    return { ...world, ...arrangeOrganization(world.aws), ...commandIn(world) };
  };
}

export type Arranged = Awaited<ReturnType<ReturnType<typeof organizations>>>;

export const DENIED = { type: "AccessDeniedException", message: "No policy allows it" };

/** Signs in from now on as a delegated administrator, whom AWS does not give a principal's own list. */
export function delegate({ aws, organization, accounts }: Arranged): void {
  organization.delegatedAdministrators.add(accounts.sandbox);
  const { accessKeyId, secretAccessKey } = aws.keys.add({ account: accounts.sandbox });
  Object.assign(process.env, { AWS_ACCESS_KEY_ID: accessKeyId, AWS_SECRET_ACCESS_KEY: secretAccessKey });
}

/** Adds enough roles that reading each of them is no longer the cheapest way. */
export function enlarge({ center, organization, people }: Arranged): string[] {
  const accountIds = organization.addAccounts(110);
  center.assign("Audit", accountIds, people.auditors);
  center.assign("Develop", accountIds, people.developers);
  return accountIds;
}

/** Leaves "Audit" out of date in payments-prod and sandbox, after a provisioning that fails for this reason. */
export async function failProvisioning(world: Arranged, reason: string, set = world.sets.audit): Promise<void> {
  const { aws, center, clock, accounts } = world;
  center.editSet(set, { sessionDuration: "PT2H" });
  center.failNextRequest(reason, "provision");
  const client = new SSOAdmin(aws.clientConfig);
  const target = { InstanceArn: center.instanceArn, PermissionSetArn: set };
  await client.provisionPermissionSet({ ...target, TargetType: "ALL_PROVISIONED_ACCOUNTS" });
  client.destroy();
  await clock.sleep(60_000);
  center.provision(set, [accounts.search, accounts.dev]);
}
