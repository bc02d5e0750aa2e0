import { z } from "zod";
import { hasMarker, MARKER_KEY, unmarking, withMarker } from "../../../aws/create-marker";
import type { AwsOperation, AwsResource } from "../../../aws/resource";
import { tagFields } from "../../../aws/tag-schema";
import { readTags, sameTags, type Tagged, type TagState } from "../../../aws/tags";
import { planOf, type Change } from "../../../reconcile/plan";
import type { Claim } from "../../../reconcile/declarations";
import { MINUTE, SECOND } from "../../../reconcile/time/duration";
import { AlreadyExistsError, Failure } from "../../../reconcile/failure";
import type { ObserveOptions, Reconciler, Snapshot } from "../../../reconcile/resource";
import { onlyInstance } from "../../api/instances";
import { tagTarget } from "../../api/sets";
import { idOnSet, instanceOf, parseId } from "../../model/arns";
import * as fields from "../../model/fields";
import type { PolicyFields } from "../../model/policy-kinds";
import { sameDuration } from "../../model/session-duration";
import { PermissionSetCoordinator } from "../../provisioning/coordinator";
import { mayHaveFailedSince } from "../../provisioning/failed-requests";
import { SetProvisioning, type ObservedAccounts, type ProvisioningState } from "../../provisioning/set-provisioning";
import { revokeIfWidened } from "../lifted-limits";
import { missingSet, TIMEOUT } from "../on-set";
import { createSet, deleteSet, findMarked, findSet } from "./existence";
import { observeSet, type ObservedSet } from "./observe";
import { PolicyArguments, samePolicyFields, type LivePolicies, type PolicyState } from "./policies";
import { DEFAULT_DURATION, planSettings, readSettings, toAws, type Settings } from "./settings";
import { planTags, tagList } from "./tags";

interface Args extends Settings, Tagged, PolicyFields {
  name: string;
  instanceArn: string;
}

interface Private extends ProvisioningState, PolicyState, TagState {
  arn?: string;
}

interface Observed extends ObservedSet {
  policies: LivePolicies;
  accounts: ObservedAccounts;
  /** Its create has no need to provision more than the stale accounts. */
  isProvisioned?: boolean;
}

/** `false` as well. A union would bury the field's own message. */
const orFalse = (field: z.ZodType): z.ZodType =>
  z
    .unknown()
    .transform((given, context) => {
      const result = given === false ? { data: false, error: undefined } : field.safeParse(given);
      for (const issue of result.error?.issues ?? []) context.addIssue({ ...issue });
      return result.data;
    })
    .optional();

export const permissionSet: AwsResource<Args, Private, Observed> = {
  schema: {
    arguments: z.object({
      name: fields.setName.optional(),
      instanceArn: fields.instanceArn.optional(),
      description: fields.description.optional(),
      relayState: fields.relayState.optional(),
      sessionDuration: fields.sessionDuration.default(DEFAULT_DURATION),
      ...tagFields,
      managedPolicyArns: fields.managedPolicyArns.optional(),
      customerManagedPolicyReferences: fields.policyReferences.optional(),
      inlinePolicy: orFalse(fields.inlinePolicy),
      permissionsBoundary: orFalse(fields.permissionsBoundary),
    }),
    conflicts: (args) => fields.policyCountProblems(args.managedPolicyArns, args.customerManagedPolicyReferences),
    replaceOnChanges: ["name", "instanceArn"],
    equals: {
      instanceArn: (declared) => declared === undefined,
      sessionDuration: sameDuration,
      tags: sameTags,
      tagsAll: sameTags,
      ...samePolicyFields,
    },
    autoNameLength: 32,
  },
  timeout: TIMEOUT,
  label: ({ name }) => (name ? `permission set "${name}"` : "the permission set"),
  parseId(id) {
    const { permissionSetArn, instanceArn } = parseId(id, {});
    return { args: { instanceArn }, privateState: { arn: permissionSetArn } };
  },
  resolve: async (args, previous, { aws }) => ({
    instanceArn: args.instanceArn ?? previous.instanceArn ?? (await onlyInstance(aws)),
  }),
  findInterrupted: (args, prefix, env) => findMarked(env, args.instanceArn, prefix),
  open: (operation) => new SetReconciler(operation),
};

class SetReconciler implements Reconciler<Args, Private, Observed> {
  private readonly state: Pick<Private, "arn" | "tagged">;
  private readonly provisioning: SetProvisioning;
  private readonly policies: PolicyArguments;
  private readonly nameClaim: string;
  /** This operation has put the create marker on. */
  private isMarked = false;

  constructor(private readonly operation: AwsOperation<Args, Private>) {
    const { args, privateState } = operation;
    this.state = { arn: privateState.arn, tagged: privateState.tagged };
    this.provisioning = new SetProvisioning(operation);
    this.policies = new PolicyArguments(operation, this.provisioning);
    this.nameClaim = `${args.instanceArn} set ${args.name}`;
  }

  async claims(): Promise<Claim[]> {
    const { aws, args, adopt, isCreate } = this.operation;
    if (args.name === undefined) return [];
    // Its policies are claimed by the set's ARN. A create that fails before it learns that would leave them unguarded.
    const looksUp = isCreate && adopt && this.policies.areGiven;
    const arn = this.state.arn ?? (looksUp ? await findSet(aws, args.instanceArn, args.name) : undefined);
    const name = { key: this.nameClaim, unique: { what: `the permission set "${args.name}"` } };
    return arn ? [name, { key: arn }, ...this.policies.claims(arn)] : [name];
  }

  async observe(options: ObserveOptions): Promise<Observed | undefined> {
    const { aws, claims, isCreate, marker } = this.operation;
    const found = await observeSet(this.operation, this.state.arn, options);
    if (!found) return undefined;
    const { set, tags } = found;
    if (options.purpose === "delete" && !claims.isDeclared(set.arn))
      return { ...found, policies: {}, accounts: { set } };

    const [policies, accounts] = await Promise.all([
      this.policies.observe(set, options),
      options.purpose === "delete"
        ? { set }
        : this.provisioning.observe(set, options, this.policies.areChanging, this.policies.references),
    ]);
    // A set that someone else made and provisioned is adopted as it stands, unless a provisioning of it has failed.
    const isAdopted = isCreate && !set.isUnassigned && !hasMarker(marker, tags);
    const isProvisioned = isAdopted && (options.purpose !== "apply" || !(await mayHaveFailedSince(aws, set.arn)));
    return policies && accounts && { ...found, policies, accounts, isProvisioned };
  }

  read(observed: Observed | undefined): Snapshot<Args, Private> {
    const { args, tagPolicy, marker } = this.operation;
    const arn = observed?.accounts.set.arn ?? this.state.arn;
    const provisioning = this.provisioning.read(observed?.accounts);
    const policies = this.policies.read(observed?.accounts.set, observed?.policies);
    return {
      id: arn && idOnSet(arn),
      args: observed && {
        name: observed.described.Name!,
        instanceArn: instanceOf(arn!),
        ...readSettings(args, observed.described),
        ...readTags(tagPolicy, observed.tags, args),
        ...policies.args,
      },
      outputs: {
        arn,
        description: observed?.described.Description,
        createdDate: observed?.described.CreatedDate?.toISOString().replace(/\.\d+Z$/, "Z"),
        ...provisioning.outputs,
      },
      privateState: { ...this.state, arn, ...provisioning.privateState, ...policies.privateState },
      onFailure: policies.onFailure,
      isOwn: observed && hasMarker(marker, observed.tags),
      unconfirmed: [...policies.unconfirmed, ...(observed?.areTagsAssumed ? ["tagsAll"] : [])],
      isOutdated: provisioning.isOutdated || policies.isOutdated,
    };
  }

  plan(observed: Observed | undefined): Change[] {
    const { operation, provisioning, state } = this;
    if (!observed) {
      if (state.arn && PermissionSetCoordinator.of(operation.aws, state.arn).isUnassigned)
        return [missingSet(state.arn, 5 * MINUTE)];
      if (state.arn && operation.prior) return [missingSet(state.arn)];
      return [{ kind: "write", key: "create", summary: "create the set", run: () => this.create() }];
    }
    const { set } = observed.accounts;
    return planOf(
      planSettings(operation, provisioning, set, observed.described),
      planTags(operation, state, set, observed.tags),
      operation.resumed && hasMarker(operation.marker, observed.tags) && unmarking(() => this.unmark(observed)),
      this.policies.plan(observed.accounts, observed.policies),
      provisioning.plan(observed.accounts, { always: operation.isCreate && !observed.isProvisioned }),
    );
  }

  planDelete(observed: Observed | undefined): Change[] {
    const { operation, provisioning } = this;
    const arn = this.state.arn!;
    if (!operation.claims.isWanted(this.nameClaim)) {
      return [
        {
          kind: "write",
          key: "delete",
          summary: "delete the set",
          satisfied: !observed,
          run: () =>
            deleteSet(operation, arn).catch(async (error: unknown) => {
              throw await revokeIfWidened(operation, arn, Failure.from(error));
            }),
        },
      ];
    }
    // Until the other resource has claimed the ARN too, it has not said which policies it wants.
    if (!observed || !operation.claims.isWanted(arn)) return [];
    return planOf(
      this.policies.planHandover(observed.accounts, observed.policies),
      provisioning.isPending && provisioning.plan(observed.accounts, { strict: "delete" }),
    );
  }

  async unmark(observed: Observed | undefined): Promise<void> {
    const { aws } = this.operation;
    if (!(this.isMarked || this.read(observed).isOwn) || !this.state.arn) return;
    const input = { ...tagTarget(this.state.arn), TagKeys: [MARKER_KEY] };
    await aws.withTimeout(10 * SECOND).write("ssoadmin", "UntagResource", input);
  }

  private async create(): Promise<void> {
    const { aws, args, marker } = this.operation;
    this.state.arn = undefined;
    let isMarked = false;
    const { arn, isOurs } = await withMarker(marker, args.tagsAll, (tags) => {
      isMarked = hasMarker(marker, tags);
      return createSet(aws, { ...toAws(args), InstanceArn: args.instanceArn, Tags: tagList(tags) });
    });
    this.isMarked = isMarked && isOurs;
    this.state.arn = arn;
    if (!isOurs) throw new AlreadyExistsError();
  }
}
