/*
 * Plays seeded cases outside the test runner.
 *
 *     npm run property -- 1-10000             plays those seeds, lists the ones that fail, and counts the exemptions
 *     npm run property -- 42                  shrinks that seed's case, and prints what happened in it
 *     npm run property -- 42 --without NAME   does either without that exemption, to show what it hides
 */
import { parseArgs } from "node:util";
import { isolateEnvironment } from "../model/environment";
import { EXEMPTIONS, isExemption } from "./exemptions";
import { attempt, caseOf, explain, type Options } from "./search";

async function search(from: number, to: number, options: Options) {
  const seedsByExemption = new Map<string, number[]>();
  const totals = { cases: 0, failures: 0, green: 0, red: 0, killed: 0, previews: 0, calls: 0 };
  for (let seed = from; seed <= to; seed++) {
    const { play, violation } = await attempt(caseOf(seed), seed, options);
    if (violation) console.log(`${seed}: ${violation.message.slice(0, 300)}`);
    for (const name of play.judge.used) seedsByExemption.set(name, [...(seedsByExemption.get(name) ?? []), seed]);
    totals.cases++;
    totals.failures += Number(!!violation);
    for (const { command, result, calls } of play.terminal.transcript) {
      totals[command.startsWith("preview") ? "previews" : result.killed ? "killed" : result.ok ? "green" : "red"]++;
      totals.calls += calls.length;
    }
  }
  printExemptions(seedsByExemption);
  const { user, system } = process.cpuUsage();
  console.log(
    JSON.stringify({ ...totals, seconds: Math.round(process.uptime()), cpuSeconds: Math.round((user + system) / 1e6) }),
  );
  if (totals.failures > 0) process.exitCode = 1;
}

function printExemptions(seedsByExemption: Map<string, number[]>) {
  const row = (name: string, cases: unknown, seed: unknown, meaning = "") =>
    console.log(`${name.padEnd(32)}${String(cases).padStart(6)}${String(seed).padStart(12)}  ${meaning}`.trimEnd());
  for (const [group, exemptions] of Object.entries(EXEMPTIONS)) {
    row(`\n${group}`.padEnd(33), "cases", "first seed");
    for (const [name, meaning] of Object.entries(exemptions)) {
      const seeds = seedsByExemption.get(name) ?? [];
      row(`  ${name}`, seeds.length, seeds[0] ?? "", meaning);
    }
  }
}

async function main(args: string[]) {
  const { values, positionals } = parseArgs({
    args,
    allowPositionals: true,
    options: { without: { type: "string", multiple: true, default: [] } },
  });
  const unknown = values.without.find((name) => !isExemption(name));
  if (unknown) throw new Error(`There is no exemption named ${unknown}.`);
  const options = { without: values.without.filter(isExemption) };
  for (const [from, to] of positionals.map((arg) => arg.split("-").map(Number))) {
    if (to) await search(from!, to, options);
    else console.log(`${await explain(from!, options)}\n`);
  }
}

const { restore } = isolateEnvironment();
void main(process.argv.slice(2)).finally(restore);
