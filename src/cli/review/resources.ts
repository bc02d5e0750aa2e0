import type { PlanRecord } from "../../pulumi/review-format";
import { count } from "../../reconcile/text";
import { serviceLabel } from "../../ecs/names";
import { SECRET } from "../../ssoadmin/review/change";
import { isHidden, kindOf, type Deleted } from "./deletes";
import { code, listed, prose, type Finding, type Section } from "./markdown";
import type { EngineStep, Preview } from "./preview";
import { logicalName } from "../../ssoadmin/model/targeting";

/* The findings that are about one resource, rather than about a permission set. */

const WRITES = ["create", "update", "replace", "delete", "import"];
/** The resources of @pulumi/aws that give access through Identity Center. Their plans are not ours to see. */
const STOCK_ACCESS = /^aws:(ssoadmin\/|identitystore\/groupMembership)/;

export function deployments({ steps, records }: Preview, deleted: Deleted[]): Finding[] {
  const opOf = new Map(steps.filter(({ op }) => WRITES.includes(op)).map(({ urn, op }) => [urn, op]));
  const services = deleted.filter(({ kind }) => kind === "ecs:Service");
  const going = services.flatMap(({ urn, outputs, secret }) => {
    const [name, cluster] = ["name", "cluster"].map((key) => (secret.has(key) ? SECRET : (outputs[key] as string)));
    const label = serviceLabel({ name, cluster });
    const isSame = ({ deployment: other }: PlanRecord): boolean =>
      other?.kind === "ecs:Service" &&
      other.label === label &&
      other.region === outputs.region &&
      other.account === outputs.__state?.account;
    // It stays if another resource has taken it over.
    if (!label.includes(SECRET) && records.some((each) => each.urn !== urn && isSame(each))) return [];
    const successor = records.find((each) => each.urn === urn);
    const gap = successor?.deletesFirst ? " It is down until the new one has started." : "";
    return finding(
      "danger",
      `The ${prose(label)} is **${opOf.get(urn) === "replace" ? "replaced" : "deleted"}**.${gap}`,
    );
  });
  const coming = records.flatMap(({ urn, deployment, isPlanned, unknown, obstacles }) => {
    if (!deployment || !opOf.has(urn)) return [];
    const [label, { steps }] = [prose(deployment.label), deployment];
    return [
      ...(steps.length > 0 ? [finding("deployment", `For ${label}: ${steps.map(prose).join("; ")}.`)] : []),
      ...(isPlanned ? [] : [finding("unknown", `What happens to ${label}${dependsOn(unknown)}.`)]),
      ...obstacles.map((reason) => finding("unknown", mayStop(urn, reason))),
    ];
  });
  return [...going, ...coming];
}

/** What may change access in a way that the preview cannot show. */
export function openQuestions({ steps, records }: Preview, deleted: Deleted[]): Finding[] {
  const open = (summary: string): Finding => ({ ...finding("unknown", summary), gain: true, admin: "maybe" });
  const recordOf = new Map(records.map((record) => [record.urn, record]));
  const writes = steps.filter(({ op }) => WRITES.includes(op));
  const ours = writes.flatMap((step) => {
    const [kind, record] = [kindOf(step), recordOf.get(step.urn)];
    if (!kind || step.op === "delete" || record?.deployment) return [];
    if (!record) return open(`What ${nameOf(step.urn)} does: the project's pulumi-aws-converge did not say.`);
    return [
      ...(isOpen(record) ? [open(`What ${nameOf(step.urn)} does${dependsOn(record.unknown)}.`)] : []),
      ...record.obstacles.map((reason) => open(mayStop(step.urn, reason))),
    ];
  });
  const unread = writes.flatMap(({ urn }) => (recordOf.get(urn)?.isCutShort ? logicalName(urn) : []));
  const hidden = deleted.filter(isHidden).map((each) => {
    const summary = `What the delete of ${nameOf(each.urn)} takes away, which is secret`;
    const onlyRevokes = each.kind.includes("AccountAssignment");
    return onlyRevokes ? finding("unknown", `${summary} and may include a role.`) : open(`${summary}.`);
  });
  const theirs = writes.filter((step) => !kindOf(step) && !typeOf(step).startsWith("pulumi:"));
  const stock = theirs.filter((step) => STOCK_ACCESS.test(typeOf(step))).map(({ urn }) => logicalName(urn));
  const rest = [...new Set(theirs.map(typeOf).filter((type) => !STOCK_ACCESS.test(type)))];
  return [
    ...ours,
    ...(unread.length > 0
      ? [open(`What else the run does with ${listed(unread)}, since the comparison with AWS was cut short.`)]
      : []),
    ...hidden,
    ...(stock.length > 0 ? [open(`What @pulumi/aws does with ${listed(stock)}.`)] : []),
    ...(rest.length > 0
      ? [finding("other", `Not reviewed: ${count(theirs.length - stock.length, "resource")} of ${listed(rest, 5)}.`)]
      : []),
  ];
}

function isOpen({ isPlanned, unknown, change }: PlanRecord): boolean {
  return !isPlanned || !change || unknown.length > 0;
}

function finding(section: Section, summary: string): Finding {
  return { section, summary, gain: false, admin: "no", permissionSets: [], principals: [], accounts: [] };
}

function dependsOn(unknown: string[]): string {
  return unknown.length > 0 ? `, which depends on ${listed(unknown)}` : ", which the preview could not plan";
}

function mayStop(urn: string, reason: string): string {
  return `Whether \`pulumi up\` stops at ${nameOf(urn)}: ${prose(reason.replace(/\s*\n\s*/g, " "))}`;
}

function typeOf({ newState, oldState }: EngineStep): string {
  return (newState ?? oldState)?.type ?? "";
}

function nameOf(urn: string): string {
  return code(logicalName(urn));
}
