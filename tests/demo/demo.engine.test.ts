import { demo } from "../../tools/demo/demo";

test("the demo tells of a new role, a stale account, a review and a bad image in at most 150 lines", async () => {
  let screen = "";
  await demo((text) => (screen += text));
  expect(screen).toMatch(
    /waiting for .*role[^]*Create the customer managed policy "audit-read"[^]*Contractors[^]*CannotPullContainerError[^]*Where to go next/,
  );
  expect(screen.split("\n").length).toBeLessThanOrEqual(150);
});
