import { ForeignOutput } from "../../tools/model/program";
import { ADMIN, BILLING, declare, furnishedWorlds, READ_ONLY } from "./fixture";

const start = furnishedWorlds();

describe("a list that swaps a policy beside an attachment whose argument is late", () => {
  async function swap(lateBy: number) {
    const { stack, base, roles } = await start();
    await stack.deploy({ ...base, list: declare.managedExclusive([ADMIN, BILLING]) });
    const result = await stack.up({
      ...base,
      list: declare.managedExclusive([READ_ONLY, BILLING]),
      late: declare.managed(new ForeignOutput(BILLING, lateBy) as never, { adoptExisting: true }),
    });
    return { ...result, policies: roles()[0]!.managedPolicyArns };
  }

  test("revokes the old one once that is known", async () => {
    expect(await swap(20_000)).toMatchObject({ ok: true, policies: [READ_ONLY, BILLING] });
  });

  test("fails if that is not known in time", async () => {
    expect(await swap(120_000)).toMatchObject({ ok: false, errors: expect.stringContaining("are not known yet") });
  });
});
