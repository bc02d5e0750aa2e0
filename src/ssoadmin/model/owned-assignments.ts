import { AssignmentSet, fromGrants, keyOf, toGrants, type Assignment, type Grant, type Principal } from "./assignment";

export interface AssignmentsState {
  /** The assignments that are the resource's own and that exist. */
  held?: Grant[];
  /** Its own that a refresh missed, or whose request got no verdict. They are made again, or removed all the same. */
  doubtful?: Grant[];
  /** Those that it made for another resource of the program, or left to one, before that resource held them. */
  shared?: Grant[];
  /** With `exclusive`: other assignments of the set that have been found, and are still to be revoked. */
  foreign?: Grant[];
  /** Its own that a change of the program has dropped, so that a later run does not put them down to the organization. */
  dropped?: Grant[];
  /** What each name in the program stood for when it was last found. */
  names?: NamedPrincipal[];
}

export interface NamedPrincipal extends Principal {
  name: string;
}

/** The assignments that one `AccountAssignments` owns. */
export class OwnedAssignments {
  private readonly entries = new Map<string, { assignment: Assignment; exists: boolean }>();

  readonly shared: AssignmentSet;
  foreign: AssignmentSet;
  dropped: AssignmentSet;
  names: NamedPrincipal[] | undefined;

  constructor(state: AssignmentsState) {
    this.shared = new AssignmentSet(fromGrants(state.shared));
    this.foreign = new AssignmentSet(fromGrants(state.foreign));
    this.dropped = new AssignmentSet(fromGrants(state.dropped));
    this.names = state.names;
    for (const assignment of fromGrants(state.held)) this.set(assignment, true);
    for (const assignment of fromGrants(state.doubtful)) this.set(assignment, false);
  }

  get all(): Assignment[] {
    return [...this.entries.values()].map(({ assignment }) => assignment);
  }

  owns(assignment: Assignment): boolean {
    return this.entries.has(keyOf(assignment));
  }

  exists(assignment: Assignment): boolean {
    return this.entries.get(keyOf(assignment))?.exists ?? false;
  }

  set(assignment: Assignment, exists: boolean): void {
    this.delete(assignment);
    this.entries.set(keyOf(assignment), { assignment, exists });
  }

  delete(assignment: Assignment): void {
    this.entries.delete(keyOf(assignment));
    this.shared.delete(assignment);
    this.foreign.delete(assignment);
  }

  toState(): AssignmentsState {
    const ifAny = (assignments: Assignment[]): Grant[] | undefined =>
      assignments[0] ? toGrants(assignments) : undefined;
    return {
      held: toGrants(this.all.filter((each) => this.exists(each))),
      doubtful: ifAny(this.all.filter((each) => !this.exists(each))),
      shared: ifAny(this.shared.all),
      foreign: ifAny(this.foreign.all),
      dropped: ifAny(this.dropped.all.filter((each) => this.owns(each))),
      names: this.names,
    };
  }
}
