import { Declarations, type Declaration, type Stage } from "../../src/reconcile/declarations";
import type { Plan } from "../../src/reconcile/plan";

export const SET = "arn:aws:sso:::permissionSet/ssoins-0000000000000001/ps-0000000000000001";
export const FACTS = { label: '"Team"', isUnassigned: false, edits: 0, detached: [] };

export type Other = [name: string, stage: Stage, declarations: Declaration[]];

/** What the resource "me" sees of a run that has these others. */
export function declared(own: Declaration[], others: Other[] = [], isDelete = false) {
  const run = new Declarations();
  for (const [name, stage, declarations] of isDelete ? others : [["me", "holding", own] as Other, ...others]) {
    run.register(name, stage === "announced" ? stage : "planned");
    if (stage === "holding" || stage === "failed") run.advance(name, stage);
    run.declare(name, declarations);
  }
  return isDelete ? run.viewOfDeleted("me", "me") : run.viewOf("me");
}

/** A plan's steps, waits and stops, one short line each. It also checks that the plan is plain JSON. */
export function outline(plan: Plan<unknown>) {
  expect(JSON.parse(JSON.stringify(plan))).toEqual(plan);
  return plan.flatMap((entry) => {
    if (entry.kind === "steps") return entry.steps.map(({ says, satisfied }) => (satisfied ? `(${says})` : says));
    return entry.kind === "wait" ? `wait: ${entry.limit?.key}` : entry.kind === "blocked" ? "stop" : [];
  });
}
