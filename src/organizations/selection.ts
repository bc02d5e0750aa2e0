import { distance } from "fastest-levenshtein";
import type { Aws } from "../aws/client/aws";
import { AwsError } from "../aws/errors";
import type { Tags } from "../aws/tags";
import { Failure } from "../reconcile/failure";
import { inParallel } from "../reconcile/time/in-parallel";
import { firstFew, printable } from "../reconcile/text";
import { accountLabel } from "./labels";
import { Organization, type Unit } from "./organization";
import { hasTags, nearlyHasTags, type TagSelection } from "./tag-selection";

/** The accounts that any of the first five names, without those that any of the others names. */
export interface AccountSelectors {
  accountIds?: string[];
  accountNames?: string[];
  accountTags?: TagSelection;
  organizationalUnitIds?: string[];
  organizationalUnitPaths?: string[];
  /** With `all`, the tags narrow down what the other four name, instead of adding to it. */
  match?: "all" | "any";
  excludeAccountIds?: string[];
  excludeAccountNames?: string[];
  excludeAccountTags?: TagSelection;
  excludeOrganizationalUnitIds?: string[];
  excludeOrganizationalUnitPaths?: string[];
}

/** One entry of a selector, as a message would name it, and the accounts that it stands for. */
interface Match {
  what: string;
  accountIds: string[];
}

interface Options {
  /** A name that matches nothing is looked for again. */
  fresh: boolean;
  /** No sentence hints at a name. */
  isSecret: boolean;
  /** Selects only among these accounts, by a second read of where each is, of its name and of its tags. */
  recheck?: readonly string[];
}

/** Turns selectors into accounts, and collects what there is to say about them, as whole sentences. */
export class AccountSelection {
  /** Names that match nothing, which the same run may still make. */
  readonly missing: string[] = [];
  readonly ambiguous: string[] = [];
  private readonly remarks = new Set<string>();
  /** Whether each exclusion has left an account out. Several grants can share one. */
  private readonly exclusions = new Map<string, boolean>();
  private readonly organization: Organization;

  constructor(
    private readonly aws: Aws,
    private readonly options: Options,
  ) {
    this.organization = Organization.of(aws);
  }

  get warnings(): string[] {
    const idle = [...this.exclusions].flatMap(([what, hasMatched]) => (hasMatched ? [] : what));
    const exclusions = `Excluding ${firstFew(idle)} changes nothing, since it matches none of the selected accounts.`;
    return [...this.remarks, ...(idle.length > 0 ? [exclusions] : [])];
  }

  /** The exclusions of `outer` apply as well. */
  async select(selectors: AccountSelectors, outer: AccountSelectors = {}): Promise<string[]> {
    const { accountIds, accountNames, accountTags, organizationalUnitIds, organizationalUnitPaths, match } = selectors;
    const { recheck } = this.options;
    const named = (await this.accounts(accountIds, accountNames)).flatMap((each) => each.accountIds);
    const groups = await this.units(organizationalUnitIds, organizationalUnitPaths);
    const narrows =
      match === "all" && [accountIds, accountNames, organizationalUnitIds, organizationalUnitPaths].some(Boolean);
    if (accountTags && !narrows)
      groups.push(await this.tagged(accountTags, await this.eligible(recheck ?? (await this.allAccounts()))));

    let selected = new Set(recheck?.filter((id) => named.includes(id)) ?? named);
    for (const group of groups)
      for (const id of this.noteIfEmpty(group, await this.eligible(group.accountIds))) selected.add(id);
    if (accountTags && narrows && selected.size > 0) {
      const tagged = await this.tagged(accountTags, [...selected]);
      selected = new Set(this.noteIfEmpty(tagged, tagged.accountIds));
    }
    // The management account is never among an OU's, but excluding it to be safe is no mistake.
    const candidates = new Set([...selected, ...groups.flatMap((match) => match.accountIds)]);
    const excluded = await Promise.all([selectors, outer].map((each) => this.excluded(each, [...selected])));
    for (const { what, accountIds } of excluded.flat()) {
      this.exclusions.set(what, this.exclusions.get(what) || accountIds.some((id) => candidates.has(id)));
      for (const id of accountIds) selected.delete(id);
    }
    return [...selected].sort();
  }

  private async excluded(selectors: AccountSelectors, selected: string[]): Promise<Match[]> {
    return [
      ...(await this.accounts(selectors.excludeAccountIds, selectors.excludeAccountNames)),
      ...(await this.units(selectors.excludeOrganizationalUnitIds, selectors.excludeOrganizationalUnitPaths)),
      ...(selectors.excludeAccountTags ? [await this.taggedOut(selectors.excludeAccountTags, selected)] : []),
    ];
  }

  private noteIfEmpty({ what }: Match, members: string[]): string[] {
    if (members.length === 0) this.remarks.add(`Nobody gets access through ${what}: it has no active member account.`);
    return members;
  }

  /** Only an ID or a name selects the management account, or one that is not active. */
  private async eligible(accountIds: readonly string[]): Promise<string[]> {
    const management = await known("The management account is", this.organization.managementAccount(this.aws));
    return accountIds.filter((id) => id !== management && !this.organization.inactiveState(id));
  }

  private allAccounts(fresh = false): Promise<string[]> {
    return known("The organization's accounts are", this.organization.allAccounts(this.aws, fresh));
  }

  private async accounts(ids: string[] = [], names: string[] = []): Promise<Match[]> {
    const byId = ids.map((id) => ({ what: `account ${id}`, accountIds: [id] }));
    if (names.length === 0) return byId;
    const { organization } = this;
    const latest = this.options.recheck ? organization.again : organization;
    await latest.describe(this.aws, this.options.recheck ?? []);
    const nameOf = (id: string): string => latest.nameOf(id) ?? organization.nameOf(id) ?? "";
    let all = await this.allAccounts();
    const listed = new Set(all.map(nameOf));
    if (this.options.fresh && !names.every((name) => listed.has(name))) all = await this.allAccounts(true);

    const byName = names.flatMap((name) => {
      const namesakes = all.filter((id) => nameOf(id) === name);
      const active = namesakes.filter((id) => !this.organization.inactiveState(id));
      const accountIds = active.length > 0 ? active : namesakes;
      if (accountIds.length === 1) return { what: `account ${quote(name)}`, accountIds };
      if (accountIds.length > 1)
        this.ambiguous.push(`Several accounts are named ${quote(name)}: ${accountIds.join(", ")}.`);
      else
        this.missing.push(
          `The organization has no account named ${quote(name)}.${this.nearest(name, all.map(nameOf))}`,
        );
      return [];
    });
    return [...byId, ...byName];
  }

  private async units(ids: string[] = [], paths: string[] = []): Promise<Match[]> {
    const byPath = await Promise.all(
      paths.map(async (path) => ({
        name: quote(path),
        id: await known(`The OU ${quote(path)} is`, this.unitAt(path)),
      })),
    );
    const matches = [...ids.map((id) => ({ name: id, id })), ...byPath].map(async ({ name, id }) => {
      if (!id) return [];
      const accountIds = await known(`The accounts under ${name} are`, this.accountsUnder(id));
      if (!accountIds) this.missing.push(`The organization has no OU ${name}.`);
      return accountIds ? [{ what: `the OU ${name}`, accountIds }] : [];
    });
    return (await Promise.all(matches)).flat();
  }

  private accountsUnder(unitId: string): Promise<string[] | undefined> {
    const { aws, organization, options } = this;
    const reading = options.recheck
      ? organization.again.amongThoseUnder(aws, unitId, options.recheck)
      : organization.accountsUnder(aws, unitId);
    return reading.catch((error: unknown) => {
      if (AwsError.is(error, "ParentNotFoundException")) return undefined;
      throw error;
    });
  }

  /** Follows a path from the root. It may begin with `/` or `Root`, as the console shows it. */
  private async unitAt(path: string): Promise<string | undefined> {
    const { aws, organization } = this;
    let id = await organization.root(aws);
    const parts = path.split("/").map(trim).filter(Boolean);
    for (let at = 0; at < parts.length;) {
      // An OU's own name may hold a slash.
      const length = ({ name }: Unit): number => name.split("/").length;
      const isNext = (unit: Unit): boolean =>
        unit.name.split("/").map(trim).join("/") === parts.slice(at, at + length(unit)).join("/");
      let units = await organization.unitsIn(aws, id);
      if (this.options.fresh && !units.some(isNext)) units = await organization.unitsIn(aws, id, true);

      const [next, ...others] = units.filter(isNext);
      if (others.length > 0) {
        this.ambiguous.push(
          `The path ${quote(path)} can lead through ${[next!, ...others].map((each) => each.id).join(" or ")}.`,
        );
        return undefined;
      }
      if (!next && !(at === 0 && parts[0] === "Root")) {
        const within = parts
          .slice(0, at)
          .map((part) => `${part}/`)
          .join("");
        const near = this.nearest(
          within + parts[at],
          units.map(({ name }) => within + name),
        );
        this.missing.push(`The organization has no OU ${quote(path)}.${near}`);
        return undefined;
      }
      id = next?.id ?? id;
      at += next ? length(next) : 1;
    }
    return id;
  }

  /** It takes a call for each candidate: Organizations cannot search by tag. */
  private async tagged(wanted: TagSelection, candidates: string[], has = hasTags): Promise<Match> {
    const accountIds: string[] = [];
    await inParallel(candidates, 10, async (id) => {
      if (has(await this.tagsOf(id), wanted)) accountIds.push(id);
    });
    return {
      what: `the tag selection ${this.options.isSecret ? "[secret]" : printable(JSON.stringify(wanted))}`,
      accountIds,
    };
  }

  /** A slip in an account's tag must not let it in. */
  private async taggedOut(wanted: TagSelection, candidates: string[]): Promise<Match> {
    const match = await this.tagged(wanted, candidates, nearlyHasTags);
    const exact = new Set((await this.tagged(wanted, match.accountIds)).accountIds);
    const near = match.accountIds.filter((id) => !exact.has(id)).sort();
    if (near.length > 0) {
      const who = this.options.isSecret ? "[secret]" : firstFew(near.map((id) => accountLabel(this.aws, id)));
      this.remarks.add(`Excluding ${match.what} also leaves out ${who}, whose tags differ only in case or spaces.`);
    }
    return match;
  }

  private tagsOf(id: string): Promise<Tags> {
    const { aws, organization, options } = this;
    if (!options.recheck) return known(`The tags of account ${id} are`, organization.tagsOf(aws, id));
    const reading = organization.again.tagsOf(aws, id).catch((error: unknown) => {
      // It has left the organization.
      if (AwsError.is(error, "TargetNotFoundException")) return {};
      throw error;
    });
    return known(`The tags of account ${id} are`, reading);
  }

  private nearest(name: string, names: string[]): string {
    const ranked = [...new Set(names)].map((each) => ({ each, far: distance(each.toLowerCase(), name.toLowerCase()) }));
    const near = ranked.sort((a, b) => a.far - b.far).slice(0, this.options.isSecret ? 0 : 3);
    return near.length > 0 ? ` The nearest: ${near.map(({ each }) => quote(each)).join(", ")}.` : "";
  }
}

const trim = (text: string): string => text.trim();
const quote = (text: string): string => `"${printable(text)}"`;

/** `subject` completes "... not known". */
function known<T>(subject: string, read: Promise<T>): Promise<T> {
  return read.catch((cause: unknown) => {
    throw new Failure(`${subject} not known. ${Failure.from(cause).message}`, {
      hint: AwsError.is(cause, "AccessDeniedException")
        ? `${cause.hint} Only the management account and delegated administrators may read the organization.`
        : Failure.from(cause).hint,
      cause,
    });
  });
}
