import type { Aws } from "../../../aws/client/aws";
import type { Directory } from "../../../identitystore/principals";
import { printable } from "../../../reconcile/text";
import { instanceOf } from "../../model/arns";
import { principalKey, toGrants, type Principal } from "../../model/assignment";
import { OwnedAssignments, type NamedPrincipal } from "../../model/owned-assignments";
import { directoryOf } from "../../principal-labels";
import type { PrincipalArgs } from "../args";
import { hidesPrincipals } from "../labels";
import type { Goal, State } from "../types";

export type Selecting = Pick<Goal, "intent" | "args" | "unknown" | "secret" | "prior" | "predecessor">;

/** Turns the program's principals into IDs, and collects what there is to say about them, as whole sentences. */
export class PrincipalSelection {
  readonly names = new Map<string, NamedPrincipal>();
  /** Names that match nobody and never did, which the same run may still make. */
  readonly missing = new Set<string>();
  readonly warnings = new Set<string>();
  /** Keys of principals that have lost their name: those that may still exist, and those that do not. */
  readonly frozen = new Set<string>();
  readonly deleted = new Set<string>();
  /** A name stands in for an ID that cannot be looked up yet. */
  hasStandIn = false;

  constructor(
    private readonly aws: Aws,
    private readonly goal: Selecting,
    private readonly state: State,
  ) {}

  /** `undefined` for a name that is missing, and nobody for a principal that has been deleted. */
  async select({ type: principalType, id, name = "" }: PrincipalArgs): Promise<Principal[] | undefined> {
    if (id !== undefined) return [{ principalType, principalId: id }];
    const {
      aws,
      goal: { args, unknown },
    } = this;
    const find = async (instanceArn: string | undefined): Promise<[Directory, string | undefined]> => {
      const directory = await directoryOf(aws, instanceArn);
      return [directory, await directory.find(aws, principalType, name, aws.fresh)];
    };
    // Until the set is known its instance is a guess, and the name can stand in for the ID.
    const [directory, principalId] = unknown.has("permissionSetArn")
      ? await find(args.instanceArn).catch(() => [])
      : await find(instanceOf(args.permissionSetArn));
    if (!directory) {
      this.hasStandIn = true;
      return [{ principalType, principalId: name }];
    }

    const who = `${principalType.toLowerCase()} named "${printable(name)}"`;
    const found = principalId ? { principalType, principalId } : undefined;
    const earlier = this.earlierNames()?.filter((each) => each.principalType === principalType && each.name === name);
    if (found && (!earlier?.length || earlier.some((each) => principalKey(each) === principalKey(found))))
      return [this.remember(found, name)];

    const held = earlier ?? (await this.unaccountedFor(directory, { type: principalType, name }));
    if (held.length === 0) {
      this.missing.add(`The identity store ${directory.id} has no ${who}.`);
      return undefined;
    }
    const namesNow = await Promise.all(held.map((each) => directory.currentName(aws, each)));
    // A sync that makes a group anew keeps its members. A user's name can pass to another person.
    if (found && principalType === "GROUP" && !namesNow.some(Boolean)) {
      this.warnings.add(
        `The ${who} now has the ID ${this.shown(found)}, and had ${this.shown(held[0]!)}. Its access moves to the new one.`,
      );
      return [this.remember(found, name)];
    }

    const news = found
      ? `There is a new ${who}, ${this.shown(found)}, which gets no access unless the program gives that \`id\`. As for the earlier one:`
      : `The directory no longer has a ${who}.`;
    return held.flatMap((each, at) => {
      const [principal, nameNow] = [this.remember(each, name), namesNow[at]];
      if (!found && nameNow === name) return principal;
      this.warnings.add(`${news} ${this.fateOf(principal, nameNow)}`);
      this[nameNow === undefined ? "deleted" : "frozen"].add(principalKey(principal));
      return nameNow === undefined ? [] : principal;
    });
  }

  private fateOf(principal: Principal, name: string | undefined): string {
    const id = this.shown(principal);
    if (name === undefined) return `It was deleted, so ${id} keeps no assignment. Take it out of the program.`;
    const keeps = `${id} keeps its assignments, and gets no new one.`;
    if (name && !hidesPrincipals(this.goal.secret))
      return `It is now named "${printable(name)}". ${keeps} Correct the name in the program.`;
    const action = `identitystore:Describe${principal.principalType === "GROUP" ? "Group" : "User"}`;
    const why = name ? "It was renamed." : `Whether it was deleted or renamed could not be read with \`${action}\`.`;
    return `${why} ${keeps} Correct the name, or take it out of the program.`;
  }

  /** Whom the names stood for in the last run, or in the resource that this one replaces within its instance. */
  private earlierNames(): NamedPrincipal[] | undefined {
    const { args, predecessor } = this.goal;
    if (!predecessor) return this.state.names;
    const from = predecessor.args.permissionSetArn;
    return instanceOf(from) === instanceOf(args.permissionSetArn ?? from) ? predecessor.state.names : undefined;
  }

  /**
   * State that does not record what its names stood for. If the last run had this name, it stood for one of the
   * principals that the resource holds and that nothing else in that run accounts for.
   */
  private async unaccountedFor(directory: Directory, { type, name }: PrincipalArgs): Promise<Principal[]> {
    const {
      aws,
      goal: { prior },
    } = this;
    const before = prior?.principals?.filter((each) => each.type === type) ?? [];
    if (!before.some((each) => each.name === name)) return [];
    const ids = await Promise.all(before.map(async (each) => each.id ?? directory.find(aws, type, each.name!)));
    const accounted = new Set(ids.map((id) => id?.toLowerCase()));
    return toGrants(new OwnedAssignments(this.state).all)
      .filter(({ principalType, principalId }) => principalType === type && !accounted.has(principalId.toLowerCase()))
      .map(({ principalType, principalId }) => ({ principalType, principalId }));
  }

  private remember({ principalType, principalId }: Principal, name: string): Principal {
    this.names.set(`${principalType} ${name} ${principalId}`, { principalType, principalId, name });
    return { principalType, principalId };
  }

  private shown({ principalId }: Principal): string {
    return hidesPrincipals(this.goal.secret) ? "[secret]" : principalId;
  }
}
