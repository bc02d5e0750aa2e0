/*
 * Every way in which a run may fall short of a promise. An exemption follows from the program and from what happened
 * in AWS. Nothing that a run prints is an excuse by itself.
 */

/** What came or went without state knowing. As in any Pulumi provider, it takes a refresh to undo that. */
const DRIFT = {
  editedByHand: "Without a refresh, what someone changed by hand stays",
  leftByKilledRun: "Without a refresh, what a killed run changed stays",
  leftByFailedDelete: "Without a refresh, what a failed delete removed stays away",
  leftByTargetedDelete: "Without a refresh, what a targeted delete removed stays away",
};

/** The only ones that can excuse a difference between the program and AWS after a green run. */
const BEYOND_GREEN = {
  ...DRIFT,
  misledByAws: "AWS gave a stale or empty answer about something that state does not know",
  failsOnlyWhenScaled: "A revision that was deployed to no task fails when someone adds tasks",
  deletedUser: "A user who has left the directory has no access",
  skippedAccount: "A closed or ignored account is left out",
  scalingUnknown: "A count that someone raised is not lowered if the look-up of its autoscaler fails",
  adoptionKeepsCount: "An adoption or a replacement does not lower a service's count",
  leftToDroppedAttachment: "A set cannot see whether the attachment that it left a policy to was ever created",
};

/** Documented behaviour, and what AWS or the engine makes impossible. */
const LIMITS = {
  comparisonFailed: "A read failed, so a run without a refresh warns, but cannot name the drift",
  rolledBackByEcs: "ECS takes a failing revision away",
  announcedReplacement: "A replacement that the preview announced takes the service away for a while",
  targetedDelete: "A targeted delete hears of no other resource",
  withheldByMassRevocation: "The text's removal is made while a gain that would keep the role waits for `maxRemovals`",
  failedPreview: "A preview that fails need not list the losses",
  unknownInPreview: "A preview cannot list what depends on an unknown value",
  blockingReference: "A dropped reference is detached early when it blocks an account, which no preview foresees",
  pushedByProvisioning: "`Provisioning` pushes a set as it stands",
  pushedWithoutRecord:
    "A set is healed as it stands if its record is missing, as after an adoption, or younger than the edit",
  readDenied: "A caller who may not read a set's policies gets a warning, and the set is healed as it stands",
  latelyDeclared: "A policy that the program had lately is not told from one that was attached again by hand",
  unresolvedBesideCure: "A set that drops a reference cannot wait for a secret or late attachment to explain a policy",
  droppedUnresolved:
    "A policy on a stale set may be that of a secret or late attachment that the program has just dropped",
  boundaryFollowsSet: "The engine creates a boundary attachment only after the set's own update",
  boundaryCannotGoFirst: "A boundary attachment with late arguments or `deletedWith` does not go on first",
  boundaryGoesFirst: "The engine may reach a boundary's removal before that of another resource's policy",
  boundaryDroppedOverStray: "The program drops a boundary, and a policy that is not the stack's stays",
  exclusiveListStays: "Deleting an exclusive list detaches nothing",
  exclusiveTakesAll: "An exclusive resource adopts what it lists",
  boundaryStaysWithSet: "A boundary is left to go with its set",
  deletedWithSurvivingSet: "The engine skips a delete under `deletedWith`, but the set is adopted or fails to go",
  unstoredByKill: "The engine stores nothing of an operation that was killed",
  unstoredCreate: "A create lost its reply and could not look, so it has no ID to store",
  secretNeverStored: "A create knows nothing of the secrets that its refused attempts had",
  taskForgotten: "ECS has forgotten a task that no run saw end",
  resumedCreate: "A create resumes what its own interrupted run made",
  handedOver: "What a set or an `AccountAssignments` made for or left to another resource is accepted",
  sentByOverlapping: "A create accepts an assignment that another resource of the stack sends in the same run",
  taskOfAnotherName: "A task that was left running is not known to a resource with another name and no alias",
  confirmsHealing: "A resource whose provisioning failed, and that left it to another, provisions once more",
  newAssignmentMayLag: "An assignment that was made for another resource is not believed gone for five minutes",
  tagMakesStale: "AWS lists accounts as stale only a while after a tag changes, so one more update shows",
};

/** A run that does no harm and says how to go on. The cure follows that advice, if the case has earned it. */
const STOPS = {
  needsAdoption: "The object exists, so the run asks for `adoptExisting`",
  needsRefresh: "AWS differs from state, so the run asks for `--refresh`",
  adoptionCannotReplace: "An adoption cannot change a launch type, so the run asks for the live one",
  unreportedRollback: "No run saw a deployment's rollback, so a `Rollout` reports it before it deploys again",
  tooManyRemovals: "More would go than `maxRemovals` allows",
  massRevocation:
    "Accounts have moved between OUs, or may have, and most of a resource's would go, so it asks for `maxRemovals`",
  unresolvedArguments: "A removal stops while a resource on the same set has unresolved arguments",
  changedByHand: "A stale set has a change that its record lacks, so the run offers `Provisioning`",
  onlyAttachmentKnows: "After a kill, or with no place for an attachment to run in, the run asks for its `--target`",
  brokenStrayReference: "A broken reference that the set does not know as the stack's needs its policy created",
  brokenReferenceInDelete: "In a destroy, or if it was late, a broken reference can fail another delete before its own",
  brokenLateReference: "A set's own change fails before a late list can drop the reference, so it asks for `--target`",
  leftoverRole: "A role that a failed assignment left keeps a set that a closed account holds from being let go",
  strayAssignment:
    "An assignment that is not the stack's, or is that of the set's adopter, keeps the set from being deleted",
};

export const EXEMPTIONS = { "Beyond green": BEYOND_GREEN, Limits: LIMITS, Stops: STOPS };

export type Drift = keyof typeof DRIFT;
export type BeyondGreen = keyof typeof BEYOND_GREEN;
export type Exemption = BeyondGreen | keyof typeof LIMITS | keyof typeof STOPS;

export const isExemption = (name: string): name is Exemption =>
  Object.values(EXEMPTIONS).some((group) => Object.hasOwn(group, name));
