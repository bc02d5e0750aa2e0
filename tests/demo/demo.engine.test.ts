import { readFileSync } from "node:fs";
import { join } from "node:path";
import { demo } from "../../tools/demo/demo";
import { checkout } from "../../tools/engine/launchers";
import { patternOf } from "../docs/walkthrough";

test("the demo tells of a new role, a stale account, a review and a bad image in at most 150 lines", async () => {
  let screen = "";
  await demo((text) => (screen += text));
  expect(screen).toMatch(
    /waiting for .*role[^]*Create the customer managed policy "audit-read"[^]*Contractors[^]*CannotPullContainerError[^]*Where to go next/,
  );
  expect(screen.split("\n").length).toBeLessThanOrEqual(150);

  // The README's error and review are excerpts of it.
  const excerpts = [
    ...readFileSync(join(checkout, "README.md"), "utf8").matchAll(/^```(?:text|markdown)\n([^]*?)^```/gm),
  ];
  expect(excerpts).toHaveLength(2);
  for (const [, excerpt] of excerpts) expect(screen).toMatch(patternOf(excerpt!));
});
