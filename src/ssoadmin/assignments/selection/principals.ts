import type { Aws } from "../../../aws/client/aws";
import type { Directory } from "../../../identitystore/principals";
import { printable } from "../../../reconcile/text";
import { instanceOf } from "../../model/arns";
import { principalKey, toGrants, type Principal } from "../../model/assignment";
import type { NamedPrincipal, OwnedAssignments } from "../../model/owned-assignments";
import { directoryOf } from "../../principal-labels";
import type { PrincipalArgs } from "../args";
import { hidesPrincipals } from "../labels";
import type { Goal } from "../types";

/** Turns the program's principals into IDs, and collects what there is to say about them, as whole sentences. */
export class PrincipalSelection {
  readonly names = new Map<string, NamedPrincipal>();
  /** Names that match nobody and never did, which the same run may still make. */
  readonly missing = new Set<string>();
  readonly warnings = new Set<string>();
  /** Keys of principals whose name is not found any more: those that may still exist, and those that do not. */
  readonly frozen = new Set<string>();
  readonly deleted = new Set<string>();

  constructor(
    private readonly aws: Aws,
    private readonly goal: Goal,
    private readonly owned: OwnedAssignments,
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
    if (!directory) return [{ principalType, principalId: name }];

    const who = `${principalType.toLowerCase()} named "${printable(name)}"`;
    const earlier = this.owned.names?.filter((each) => each.principalType === principalType && each.name === name);
    if (principalId) {
      const found = { principalType, principalId };
      const [before] = earlier?.filter((each) => principalKey(each) !== principalKey(found)) ?? [];
      if (before) {
        this.warnings.add(
          `The ${who} now has the ID ${this.shown(found)}, and had ${this.shown(before)}. Its access moves to the new one.`,
        );
      }
      this.remember(found, name);
      return [found];
    }

    const wanted = { type: principalType, name };
    const held = [
      ...(earlier ?? (await this.unaccountedFor(directory, wanted))),
      ...(await this.deletedBefore(directory, wanted)),
    ];
    if (held.length === 0) {
      this.missing.add(`The identity store ${directory.id} has no ${who}.`);
      return undefined;
    }
    await directory.describe(aws, held);
    return held.filter((principal) => {
      this.remember(principal, name);
      this.warnings.add(`The directory no longer has a ${who}. ${this.fateOf(directory, principal)}`);
      this[directory.isGone(principal) ? "deleted" : "frozen"].add(principalKey(principal));
      return !directory.isGone(principal);
    });
  }

  private fateOf(directory: Directory, principal: Principal): string {
    const id = this.shown(principal);
    if (directory.isGone(principal)) return `It was deleted, so ${id} keeps no assignment. Take it out of the program.`;
    const name = directory.nameOf(principal);
    const keeps = `${id} keeps its assignments, and gets no new one.`;
    if (name && !hidesPrincipals(this.goal.secret))
      return `It is now named "${printable(name)}". ${keeps} Correct the name in the program.`;
    const action = `identitystore:Describe${principal.principalType === "GROUP" ? "Group" : "User"}`;
    const why = name ? "It was renamed." : `Whether it was deleted or renamed could not be read with \`${action}\`.`;
    return `${why} ${keeps} Correct the name, or take it out of the program.`;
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
    return toGrants(this.owned.all)
      .filter(({ principalType, principalId }) => principalType === type && !accounted.has(principalId.toLowerCase()))
      .map(({ principalType, principalId }) => ({ principalType, principalId }));
  }

  /** For a replacement: whom the name stood for in the resource that it replaces, if that principal has been deleted. */
  private async deletedBefore(directory: Directory, { type, name }: PrincipalArgs): Promise<Principal[]> {
    const {
      aws,
      goal: { args, isCreate, predecessor },
    } = this;
    if (!isCreate || !predecessor) return [];
    const from = predecessor.args.permissionSetArn;
    if (instanceOf(from) !== instanceOf(args.permissionSetArn ?? from)) return [];
    const { names = [] } = predecessor.state;
    const named = names.filter((each) => each.principalType === type && each.name === name);
    await directory.describe(aws, named);
    return named.filter((each) => directory.isGone(each));
  }

  private remember({ principalType, principalId }: Principal, name: string): void {
    this.names.set(`${principalType} ${name} ${principalId}`, { principalType, principalId, name });
  }

  private shown({ principalId }: Principal): string {
    return hidesPrincipals(this.goal.secret) ? "[secret]" : principalId;
  }
}
