import { randomUUID } from "node:crypto";
import type { History } from "./history.js";
import type { Principal } from "./permission-set.js";

type PrincipalType = Principal["principalType"];

export interface Entry {
  id: string;
  type: PrincipalType;
  /** A group's display name, or a user's user name. */
  name: string;
  email?: string;
  /** A user's full name. */
  displayName?: string;
  isDisabled?: boolean;
  /** A group's users: the ID of each membership, by the user's ID. */
  members: Map<string, string>;
}

/** The users and groups, for tests to arrange. Removing one leaves its assignments in place, as in AWS. */
export class Directory {
  /** With Active Directory, a name is found only through a list's deprecated filter, and no group shows a member. */
  source: "Identity Center" | "Active Directory" = "Identity Center";

  private readonly entries = new Map<string, Entry>();

  constructor(private readonly history: History) {}

  /** Returns the group's ID. */
  addGroup(name: string, id: string = randomUUID()): string {
    return this.add({ id, type: "GROUP", name });
  }

  /** Returns the user's ID. */
  addUser(name: string, details: Partial<Pick<Entry, "id" | "email" | "displayName" | "isDisabled">> = {}): string {
    return this.add({ ...details, id: details.id ?? randomUUID(), type: "USER", name });
  }

  addMembers(groupId: string, ...userIds: string[]): void {
    for (const id of userIds) this.existing(groupId).members.set(this.existing(id).id, randomUUID());
  }

  rename(id: string, name: string): void {
    this.existing(id).name = name;
  }

  remove(id: string): void {
    this.history.catchUp();
    for (const { members } of this.entries.values()) members.delete(this.get(id)?.id ?? id);
    this.entries.delete(id.toLowerCase());
  }

  get(id: string): Entry | undefined {
    return this.entries.get(id.toLowerCase());
  }

  typeOf(id: string): PrincipalType | undefined {
    return this.get(id)?.type;
  }

  all(type: PrincipalType): Entry[] {
    return [...this.entries.values()].filter((entry) => entry.type === type);
  }

  private existing(id: string): Entry {
    const entry = this.get(id);
    if (!entry) throw new Error(`The simulated directory has no user or group ${id}`);
    return entry;
  }

  private add(entry: Omit<Entry, "members">): string {
    this.history.catchUp();
    this.entries.set(entry.id.toLowerCase(), { ...entry, members: new Map() });
    return entry.id;
  }
}
