import { AssignmentSet, fromGrants, toGrants, type Assignment, type Grant, type Principal } from "./assignment";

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
  private readonly held = new AssignmentSet();
  private readonly doubtful = new AssignmentSet();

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
    return [...this.held.all, ...this.doubtful.all];
  }

  owns(assignment: Assignment): boolean {
    return this.held.has(assignment) || this.doubtful.has(assignment);
  }

  exists(assignment: Assignment): boolean {
    return this.held.has(assignment);
  }

  set(assignment: Assignment, exists: boolean): void {
    this.delete(assignment);
    (exists ? this.held : this.doubtful).add(assignment);
  }

  delete(assignment: Assignment): void {
    for (const each of [this.held, this.doubtful, this.shared, this.foreign]) each.delete(assignment);
  }

  toState(): AssignmentsState {
    const ifAny = (assignments: Assignment[]): Grant[] | undefined =>
      assignments[0] ? toGrants(assignments) : undefined;
    return {
      held: toGrants(this.held.all),
      doubtful: ifAny(this.doubtful.all),
      shared: ifAny(this.shared.all),
      foreign: ifAny(this.foreign.all),
      dropped: ifAny(this.dropped.all.filter((each) => this.owns(each))),
      names: this.names,
    };
  }
}
