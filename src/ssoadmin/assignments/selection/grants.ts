import type { Aws } from "../../../aws/client/aws";
import { AccountSelection, type AccountSelectors } from "../../../organizations/selection";
import { isContainer } from "../../../reconcile/schema";
import type { Principal } from "../../model/assignment";
import type { NamedPrincipal } from "../../model/owned-assignments";
import { GRANT_ARGUMENTS, INCLUSIONS, type Args, type GrantArgs } from "../args";
import { hidesAccounts, NOT_KNOWN } from "../labels";
import type { State } from "../types";
import { PrincipalSelection, type Selecting } from "./principals";

/** One grant, as far as a preview knows it. `outer` holds the exclusions that stand beside `grants`. */
export interface Grant {
  text: GrantArgs;
  outer?: AccountSelectors;
}

export interface ResolvedGrant extends Grant {
  principals: Principal[];
  /** See `Targets.awaited`. */
  awaited?: Principal[];
  accountIds: Set<string>;
  hasMorePrincipals: boolean;
  hasMoreAccounts: boolean;
}

export interface Resolved {
  grants: ResolvedGrant[];
  /** The paths of what a preview does not know yet. */
  unknown: string[];
  accounts: AccountSelection;
  people: PrincipalSelection;
}

/** A goal that is not to be present selects nothing. A fresh read looks again for the names that matched nothing. */
export async function resolveGrants(aws: Aws, goal: Selecting, state: State): Promise<Resolved> {
  const accounts = new AccountSelection(aws, { fresh: aws.fresh, isSecret: hidesAccounts(goal.secret) });
  const people = new PrincipalSelection(aws, goal, state);
  const unknown: string[] = [];
  const given: Partial<Args> = goal.intent === "present" ? { ...Object.fromEntries(goal.unknown), ...goal.args } : {};
  const top = knownPart(given, "", unknown);

  async function resolve(known: GrantArgs, prefix: string, { principals }: GrantArgs): Promise<ResolvedGrant> {
    const isOpen = (key: string): boolean => unknown.some((path) => path.startsWith(prefix + key));
    const isOpenEnded = ["match", ...INCLUSIONS].some(isOpen);
    const text = isOpenEnded ? certainPart(known, isOpen) : known;
    const outer = known === top ? undefined : top;
    const [selected, accountIds] = await Promise.all([
      Promise.all((text.principals ?? []).map((principal) => people.select(principal))),
      accounts.select(text, outer),
    ]);
    const missing = (text.principals ?? []).filter((_, at) => !selected[at]);
    const awaited = [...missing, ...(principals ?? []).filter((each) => each?.type && hasGap(each))];
    return {
      text,
      outer,
      principals: selected.flatMap((each) => each ?? []),
      awaited: awaited.map(({ type, name }) => ({ principalType: type, principalId: name ?? NOT_KNOWN })),
      accountIds: new Set(accountIds),
      hasMorePrincipals: isOpen("principals") || selected.includes(undefined),
      hasMoreAccounts: isOpenEnded || accounts.missing.length + accounts.ambiguous.length > 0,
    };
  }

  const entries = given.grants === null ? [null] : given.grants;
  const grants = await Promise.all(
    entries?.map((entry, at) => {
      const prefix = `grants[${at}].`;
      if (entry) return resolve(knownPart(entry, prefix, unknown), prefix, entry);
      unknown.push(given.grants ? `grants[${at}]` : "grants");
      return {
        text: {},
        principals: [],
        accountIds: new Set<string>(),
        hasMorePrincipals: true,
        hasMoreAccounts: true,
      };
    }) ?? [resolve(top, "", given)],
  );
  return { grants, unknown, accounts, people };
}

/** What the arguments of an earlier run would select today, with the principals that their names stood for then. */
export function resolveEarlier(
  aws: Aws,
  args: Args,
  names: NamedPrincipal[],
): Promise<Pick<ResolvedGrant, "principals" | "accountIds">[]> {
  const accounts = new AccountSelection(aws, { fresh: false, isSecret: true });
  return Promise.all(
    (args.grants ?? [args]).map(async (text) => ({
      principals: (text.principals ?? []).flatMap(({ type, id, name }): Principal[] =>
        id === undefined
          ? names.filter((each) => each.principalType === type && each.name === name)
          : [{ principalType: type, principalId: id }],
      ),
      accountIds: new Set(await accounts.select(text, args.grants && args)),
    })),
  );
}

/** The grant without the entries that are not known yet, whose paths it adds to `unknown`. */
function knownPart(grant: GrantArgs, prefix: string, unknown: string[]): GrantArgs {
  const isKnown = (value: unknown, path: string): boolean => !hasGap(value) || (unknown.push(prefix + path), false);
  const entries = GRANT_ARGUMENTS.flatMap((key) => {
    const value: unknown = grant[key];
    if (Array.isArray(value)) return [[key, value.filter((item, at) => isKnown(item, `${key}[${at}]`))]];
    return value !== undefined && isKnown(value, key) ? [[key, value]] : [];
  });
  return Object.fromEntries(entries);
}

/** Under `match: "all"`, leaving out one side would select all of the other. */
function certainPart(grant: GrantArgs, isOpen: (key: string) => boolean): GrantArgs {
  if (grant.match !== "all" && !isOpen("match")) return grant;
  return isOpen("accountTags") ? { principals: grant.principals } : { accountIds: [], ...grant, match: "all" };
}

function hasGap(value: unknown): boolean {
  return value === null || (isContainer(value) && Object.values(value).some(hasGap));
}
