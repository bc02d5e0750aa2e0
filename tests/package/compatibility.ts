// Never run: types.test.ts compiles it against each major version of @pulumi/aws.
import * as aws from "@pulumi/aws";
import type * as pulumi from "@pulumi/pulumi";
import { ecs, ssoadmin, type CommonArgs, type ConvergingResource, type ResourceOptions } from "pulumi-aws-converge";

type Ours = typeof ssoadmin & typeof ecs;
type Upstream = typeof aws.ssoadmin & typeof aws.ecs;
type Matching = keyof Ours & keyof Upstream;

type Class = abstract new (...args: any) => any;
type ArgsOf<C extends Class> = NonNullable<ConstructorParameters<C>[1]>;
/** The properties of `From` that `To` lacks or does not accept. */
type Refused<From, To> = {
  [K in keyof From]-?: K extends keyof To ? ([From[K]] extends [To[K]] ? never : K) : K;
}[keyof From];
/** The properties of `To` that `From` lacks or cannot stand in for. */
type Unmet<From, To> = {
  [K in keyof To]-?: K extends keyof From ? ([From[K]] extends [To[K]] ? never : K) : K;
}[keyof To];

type RefusedArgs = { [N in Matching]: `${N}.${Refused<ArgsOf<Upstream[N]>, ArgsOf<Ours[N]>> & string}` }[Matching];
type UnmetOutputs = {
  [N in Matching]: `${N}.${Unmet<InstanceType<Ours[N]>, InstanceType<Upstream[N]>> & string}`;
}[Matching];
type NeedsMore = { [N in Matching]: ArgsOf<Upstream[N]> extends ArgsOf<Ours[N]> ? never : N }[Matching];

declare function none<Culprits extends never>(): Culprits;
declare function any<T>(): T;

none<RefusedArgs>();
none<UnmetOutputs>();
none<NeedsMore>();
// @ts-expect-error The other way round, the upstream class lacks arguments of ours.
none<Refused<ecs.ServiceArgs, aws.ecs.ServiceArgs>>();
// @ts-expect-error And outputs.
none<Unmet<aws.ssoadmin.PermissionSet, ssoadmin.PermissionSet>>();

const set = new ssoadmin.PermissionSet("it", any<aws.ssoadmin.PermissionSetArgs>());
const service = new ecs.Service("it", any<aws.ecs.ServiceArgs>());
new ssoadmin.AccountAssignment("it", any<aws.ssoadmin.AccountAssignmentArgs>());
new ssoadmin.CustomerManagedPolicyAttachment("it", any<aws.ssoadmin.CustomerManagedPolicyAttachmentArgs>());
new ssoadmin.ManagedPolicyAttachment("it", any<aws.ssoadmin.ManagedPolicyAttachmentArgs>());
new ssoadmin.PermissionSetInlinePolicy("it", any<aws.ssoadmin.PermissionSetInlinePolicyArgs>());
new ssoadmin.PermissionsBoundaryAttachment("it", any<aws.ssoadmin.PermissionsBoundaryAttachmentArgs>());

new aws.ssoadmin.ManagedPolicyAttachment(
  "it",
  { instanceArn: set.instanceArn, permissionSetArn: set.arn, managedPolicyArn: "arn" },
  { dependsOn: [set, service], parent: set },
);
new aws.cloudwatch.LogGroup("it", { name: service.name, tags: service.tagsAll });

ssoadmin.PermissionSet.get("it", "id", { arn: "arn", inlinePolicy: {} } satisfies ssoadmin.PermissionSetState);
ssoadmin.CustomerManagedPolicyAttachment.get(
  "it",
  "id",
  any<aws.ssoadmin.CustomerManagedPolicyAttachmentState>() satisfies ssoadmin.CustomerManagedPolicyAttachmentState,
);
ssoadmin.ManagedPolicyAttachment.get(
  "it",
  "id",
  any<aws.ssoadmin.ManagedPolicyAttachmentState>() satisfies ssoadmin.ManagedPolicyAttachmentState,
);
ssoadmin.PermissionSet.get("it", "id", any<aws.ssoadmin.PermissionSetState>() satisfies ssoadmin.PermissionSetState);
ssoadmin.PermissionSetInlinePolicy.get(
  "it",
  "id",
  any<aws.ssoadmin.PermissionSetInlinePolicyState>() satisfies ssoadmin.PermissionSetInlinePolicyState,
);
ssoadmin.PermissionsBoundaryAttachment.get(
  "it",
  "id",
  any<aws.ssoadmin.PermissionsBoundaryAttachmentState>() satisfies ssoadmin.PermissionsBoundaryAttachmentState,
);
ecs.Service.get("it", "id", any<aws.ecs.ServiceState>() satisfies ecs.ServiceState);
ssoadmin.AccountAssignment.get(
  "it",
  "id",
  any<aws.ssoadmin.AccountAssignmentState>() satisfies ssoadmin.AccountAssignmentState,
);

const provider = new aws.Provider("it");
const options: ResourceOptions[] = [any<pulumi.CustomResourceOptions>(), { providers: [provider] }];
new ecs.Service("it", {}, { providers: { aws: provider } });
ssoadmin.PermissionSet.get("it", "id", undefined, options[0]);

export const resources: ConvergingResource[] = [set, service, any<ssoadmin.ProvisioningResource>()];
export const args: CommonArgs[] = [any<ssoadmin.SetArgs>(), any<ssoadmin.ExclusiveArgs>(), any<ecs.ServiceArgs>()];

// An import that failed to resolve would turn types into `any`, and let all of the above pass.
// @ts-expect-error An upstream argument of the wrong type.
new ssoadmin.PermissionSet("it", { sessionDuration: 8 });
// @ts-expect-error A misspelt argument.
new ecs.Service("it", { desiredCounts: 2 });
// @ts-expect-error A nested one of the wrong type.
new ecs.Service("it", { networkConfiguration: { subnets: "subnet-a" } });
// @ts-expect-error A missing one.
new ssoadmin.AccountAssignment("it", { permissionSetArn: set.arn });
// @ts-expect-error An output of the wrong type.
new aws.cloudwatch.LogGroup("it", { name: service.desiredCount });
// @ts-expect-error An option that does not exist.
new ssoadmin.Provisioning("it", { permissionSetArn: set.arn }, { providerz: [provider] });
