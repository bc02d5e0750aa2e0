import { ensure } from "../../reconcile/memo";
import { firstFew } from "../../reconcile/text";
import { printableJson } from "../formats";
import type { PermissionSet } from "../inventory";
import { comment, Expression, Identifiers, literal } from "./source";

export interface DeclaredSet {
  set: PermissionSet;
  /** `undefined` if the set is someone else's, and the program declares only assignments. */
  args: object | undefined;
  grants: { accountNames?: string[] }[];
  /** The program owns every assignment of the set, even if it has none. */
  isExclusive: boolean;
  notes: string[];
}

interface SharedList {
  name: string;
  /** The names of the sets. */
  usedBy: string[];
}

/** A shorter list is easier to read where it is used. */
const WORTH_A_CONSTANT = 4;

export function writeProgram(region: string, notes: string[], sets: DeclaredSet[]): string {
  const identifiers = new Identifiers();
  const constants = sharedLists(sets, identifiers);
  const introduction =
    `IAM Identity Center in ${region}. The first \`pulumi up\` adopts what is declared here, after which ` +
    "`adoptExisting` can go. If Terraform, CloudFormation or another stack holds any of it, make that tool forget it " +
    "without deleting it.";
  const ownership =
    "The program owns its sets: a policy or assignment that is added by hand is drift, and `pulumi up --refresh` " +
    "removes it. That includes what a tool for temporary access grants, such as TEAM, so take `exclusive` off the " +
    "sets that such a tool assigns. A set that is made elsewhere is in no stack, and is never drift.";

  const paragraphs = [
    [introduction, ownership, ...notes].map(comment).join("\n//\n"),
    'import { ssoadmin } from "pulumi-aws-converge";',
    ...[...constants].map(([list, { name, usedBy }]) =>
      [comment(`The accounts of ${firstFew(usedBy)}.`), literal(`const ${name} = `, JSON.parse(list), ";")].join("\n"),
    ),
    ...sets.flatMap((set) => declare(set, identifiers, constants)),
  ];
  return `${paragraphs.join("\n\n")}\n`;
}

function declare(declared: DeclaredSet, identifiers: Identifiers, constants: Map<string, SharedList>): string[] {
  const { set, args, isExclusive, notes } = declared;
  const resource = (binding: string, type: string, given: object): string =>
    literal(`${binding}new ssoadmin.${type}(${printableJson(set.name)}, `, { ...given, adoptExisting: true }, ");");
  const grants = declared.grants.map((grant) => {
    const constant = constants.get(JSON.stringify(grant.accountNames));
    return constant ? { ...grant, accountNames: new Expression(constant.name) } : grant;
  });

  const hasAssignments = grants.length > 0 || isExclusive;
  const name = args && hasAssignments && identifiers.next(set.name, "Set");
  const [first, ...rest] = [
    args && resource(name ? `const ${name} = ` : "", "PermissionSet", args),
    hasAssignments &&
      resource("", "AccountAssignments", {
        permissionSetArn: name ? new Expression(`${name}.arn`) : set.arn,
        ...(grants.length === 1 ? grants[0] : { grants }),
        exclusive: isExclusive || undefined,
      }),
  ].flatMap((statement) => statement || []);
  return [[...notes.map(comment), first].join("\n"), ...rest];
}

/** The lists of accounts that several grants have, by the list as JSON. */
function sharedLists(sets: DeclaredSet[], identifiers: Identifiers): Map<string, SharedList> {
  const uses = new Map<string, string[]>();
  for (const { set, grants } of sets) {
    for (const { accountNames = [] } of grants) {
      if (accountNames.length >= WORTH_A_CONSTANT) ensure(uses, JSON.stringify(accountNames), () => []).push(set.name);
    }
  }
  const shared = [...uses].filter(([, usedBy]) => usedBy.length > 1);
  return new Map(shared.map(([list, usedBy]) => [list, { name: identifiers.next(usedBy[0]!, "Accounts"), usedBy }]));
}
