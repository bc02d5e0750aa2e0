import { z } from "zod";
import { hasMarker, MARKER_KEY } from "../../aws/create-marker";
import type { AwsResource } from "../../aws/resource";
import { tagFields } from "../../aws/tag-schema";
import { readTags, sameTags } from "../../aws/tags";
import { onlyInstance } from "../api/instances";
import { idOnSet, instanceOf, parseId } from "../model/arns";
import { changeOf, offerOf, policyDeclarations, theSet } from "../model/declarations";
import * as fields from "../model/fields";
import { POLICY_KINDS } from "../model/policy-kinds";
import { sameDuration } from "../model/session-duration";
import { TIMEOUT } from "../on-set";
import { provisioningOutputs } from "../policies/state";
import { givenKinds, listOf, readArguments, samePolicyFields } from "./arguments";
import { findMarked, findSet } from "./existence";
import { observe } from "./observe";
import { plan, theName } from "./plan";
import { run } from "./run";
import { DEFAULT_DURATION, readSettings } from "./settings";
import { record } from "./state";
import type { SetTypes } from "./types";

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

export const permissionSet: AwsResource<SetTypes> = {
  spec: {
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
      return { args: { instanceArn }, state: { arn: permissionSetArn } };
    },
  },

  async declares({ args, adopt, isCreate, changed }, state, { aws }) {
    if (args.name === undefined) return [];
    // Its policies are declared by the set's ARN. A create that fails before it learns that would leave them unguarded.
    const looksUp = isCreate && adopt && givenKinds(args).length > 0;
    const arn = state.arn ?? (looksUp ? await findSet(aws, args.instanceArn, args.name) : undefined);
    const name = { ...theName(args), unique: { what: `the permission set "${args.name}"` } };
    if (!arn) return [name];
    const policies = givenKinds(args).flatMap((kind) => policyDeclarations(arn, kind, listOf(args[kind.field]), true));
    const offers = POLICY_KINDS.filter(({ field }) => args[field] === undefined).flatMap((kind) =>
      (state.declared?.[kind.field] ?? state.handedOver?.[kind.field] ?? []).map((key) => offerOf(arn, kind, key)),
    );
    const changes = POLICY_KINDS.filter(({ field }) => changed.has(field)).map((kind) => changeOf(arn, kind));
    return [name, theSet(arn), ...policies, ...offers, ...changes];
  },
  observe,
  plan,
  run,
  record,

  read(goal, state, seen) {
    const arn = seen?.arn ?? state.arn;
    const outputs = { arn, ...provisioningOutputs(state) };
    if (!seen) return { id: arn && idOnSet(arn), args: undefined, outputs };
    const { described, tags } = seen;
    const policies = readArguments(goal, state, seen.policies?.live ?? {});
    const unconfirmed = [...policies.unconfirmed, ...(seen.areTagsAssumed ? ["tagsAll"] : [])];
    return {
      id: idOnSet(seen.arn),
      args: {
        name: described.Name!,
        instanceArn: instanceOf(seen.arn),
        ...readSettings(goal.args, described),
        ...readTags(goal.tagPolicy, tags, goal.args),
        ...policies.args,
      },
      outputs: {
        ...outputs,
        description: described.Description,
        createdDate: described.CreatedDate?.toISOString().replace(/\.\d+Z$/, "Z"),
      },
      isOwn: hasMarker(goal, tags),
      unfinished: unconfirmed.length > 0 ? unconfirmed : undefined,
    };
  },

  abilities: {
    defaults: async (args, previous, { aws }) => ({
      instanceArn: args.instanceArn ?? previous.instanceArn ?? (await onlyInstance(aws)),
    }),
    findInterrupted: (args, prefix, setting, { aws }) => findMarked(aws, setting, args.instanceArn, prefix),
    unmark: (_, { arn, progress }, seen) =>
      arn && (progress?.isMarked || MARKER_KEY in (seen?.tags ?? {})) ? { op: "unmark", setArn: arn } : undefined,
  },
};
