import { deepStrictEqual } from "node:assert";
import { main } from "../../../src/cli/main.js";
import { startWorld } from "../../model/world.js";
import { count, type Report, seconds, tally } from "../report.js";
import { lifelike, numbered } from "../work.js";
import { BETWEEN_COMMANDS_MS } from "./runners.js";

const SIZES = [
  { sets: 5, accounts: 100 },
  { sets: 50, accounts: 1000 },
];

/** What `npx pulumi-aws-converge` costs, on the virtual clock. Each set has a group of its own in every account. */
export async function measureCommand(report: Report, { small }: { small: boolean }): Promise<void> {
  const rows: string[][] = [];
  for (const size of SIZES.slice(0, small ? 1 : undefined)) rows.push(...(await measure(report, size)));
  report.table(["Work", "Command", "Calls", "Throttled", "Simulated time", "Real time"], rows);
}

async function measure(report: Report, { sets, accounts }: (typeof SIZES)[number]): Promise<string[][]> {
  const { aws, clock, stop } = await startWorld();
  try {
    const { identityCenter: center, organization, directory } = lifelike(aws);
    Object.assign(process.env, { AWS_ENDPOINT_URL: aws.url, AWS_REGION: aws.region });
    const accountIds = organization.addAccounts(accounts);
    for (const name of numbered("Team", sets)) {
      center.createSet(name);
      center.assign(name, accountIds, directory.addGroup(name));
    }
    center.editSet("Team0", { sessionDuration: "PT2H" });

    const roles = sets * accounts;
    const steps = [
      { command: "stale", exitCode: 2, line: /^Team0 +ps-/gm, lines: accounts, mostCalls: roles / 10 },
      { command: "access", line: / GROUP /g, lines: roles, mostCalls: roles / 10 },
      { command: `access --account ${accountIds[0]}`, line: / GROUP /g, lines: sets, mostCalls: roles / 10 },
      { command: "access --exhaustive", line: / GROUP /g, lines: roles, mostCalls: roles * 1.1 },
      { command: "import", line: /accountNames: team0Accounts/g, lines: sets, mostCalls: roles * 1.2 },
    ];

    const title = `${sets} sets in ${count(accounts)} accounts`;
    const rows: string[][] = [];
    for (const { command, exitCode = 0, line, lines, mostCalls } of steps) {
      await clock.sleep(BETWEEN_COMMANDS_MS);
      aws.clearCalls();
      const [startedAt, reallyStartedAt] = [clock.now(), performance.now()];
      let [output, errors] = ["", ""];
      const host = { clock, stdout: (text: string) => (output += text), stderr: (text: string) => (errors += text) };
      const code = await main(command.split(" "), host);
      const [simulatedMs, wallMs] = [clock.now() - startedAt, performance.now() - reallyStartedAt];
      deepStrictEqual([code, output.match(line)?.length, aws.writes()], [exitCode, lines, []], `${command}\n${errors}`);

      const what = `${command} (${title})`;
      const { calls, throttled } = tally(aws.calls);
      report.progress(what, wallMs, aws.calls);
      report.requireFewThrottled(what, tally(aws.calls));
      report.require(calls <= mostCalls, `${what}: it made ${count(calls)} calls.`);
      rows.push([title, `\`${command}\``, count(calls), count(throttled), seconds(simulatedMs), seconds(wallMs)]);
    }
    return rows;
  } finally {
    await stop();
  }
}
