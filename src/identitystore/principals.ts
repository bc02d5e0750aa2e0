import { perIdentity } from "../aws/client/shared";
import type { Aws } from "../aws/client/aws";
import { SECOND } from "../reconcile/time/duration";
import { inParallel } from "../reconcile/time/in-parallel";
import { rechecked } from "../reconcile/time/rechecked";
import { ensure, Memo } from "../reconcile/memo";
import { describePrincipal, findPrincipal, type Principal, type PrincipalType } from "./listings";

export type { Principal, PrincipalType };

/** AWS accepts a UUID in either case. */
export function principalKey({ principalType, principalId }: Principal): string {
  return `${principalType} ${principalId.toLowerCase()}`;
}

/** Each name takes a call, and nobody reads more of them in one message. */
const MOST_TO_DESCRIBE = 200;
/** For a read that a run can do without. */
const TIMEOUT = 10 * SECOND;

const directoriesOf = perIdentity(() => new Map<string, Directory>());

/** What one identity store has told this run about its users and groups. */
export class Directory {
  private readonly reads = new Memo();
  private readonly names = new Map<string, string>();
  private readonly gone = new Set<string>();
  /** The types that could not be described. One failure is enough to stop asking. */
  private readonly unreadable = new Set<PrincipalType>();

  private constructor(readonly id: string) {}

  static of(aws: Aws, identityStoreId: string): Directory {
    return ensure(directoriesOf(aws), identityStoreId, () => new Directory(identityStoreId));
  }

  /** The ID of the group with this display name, or of the user with this user name or e-mail address. */
  async find(aws: Aws, principalType: PrincipalType, name: string, fresh = false): Promise<string | undefined> {
    const key = `find ${principalType} ${name}`;
    const load = (): Promise<string | undefined> => findPrincipal(aws, this.id, principalType, name);
    // Only a miss is asked about again: all resources must see the same ID.
    const principalId =
      (await this.reads.get(key, () => rechecked(aws.deadline, load))) ??
      (fresh ? await this.reads.renew(key, load) : undefined);
    if (principalId) ensure(this.names, principalKey({ principalType, principalId }), () => name);
    return principalId;
  }

  /** Finds out what it can about these principals. Many callers may not read the directory, so this never fails. */
  async describe(client: Aws, principals: readonly Principal[]): Promise<void> {
    const aws = client.withTimeout(TIMEOUT);
    const unknown = new Map(principals.filter((each) => !this.nameOf(each)).map((each) => [principalKey(each), each]));
    await inParallel([...unknown].slice(0, MOST_TO_DESCRIBE), 5, async ([key, principal]) => {
      if (this.unreadable.has(principal.principalType)) return;
      await this.reads.get(key, async () => {
        try {
          const { name } = await describePrincipal(aws, this.id, principal);
          if (name) this.names.set(key, name);
          else if (name === undefined) this.gone.add(key);
        } catch {
          this.unreadable.add(principal.principalType);
        }
      });
    });
  }

  /** Its name now. `undefined` if the directory surely has it no longer, and empty if that cannot be read. */
  currentName(aws: Aws, principal: Principal): Promise<string | undefined> {
    const key = principalKey(principal);
    const read = async (): Promise<string | undefined> =>
      (await describePrincipal(aws.withTimeout(TIMEOUT), this.id, principal)).name;
    return this.reads.get(`confirm ${key}`, () => rechecked(aws.deadline, read).catch(() => ""));
  }

  nameOf(principal: Principal): string | undefined {
    return this.names.get(principalKey(principal));
  }

  /** Whether `describe` did not find it. One such answer is enough for a label, and for nothing else. */
  isGone(principal: Principal): boolean {
    return this.gone.has(principalKey(principal));
  }
}
