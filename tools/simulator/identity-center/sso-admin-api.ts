import { isWrite } from "../call.js";
import { jsonProtocol } from "../json-protocol.js";
import type { Context, Service } from "../service.js";
import { accountOperations } from "./account-operations.js";
import { denied, invalid, kmsError, notFound, passingErrors, setNotFound, unknownOperation } from "./errors.js";
import type { InstanceCall, Operation, SetCall } from "./operation.js";
import { page } from "./paging.js";
import { policyOperations } from "./policy-operations.js";
import { setOperations } from "./set-operations.js";
import { validate } from "./validation.js";
import type { Instance, World } from "./world.js";

const operations: Record<string, Operation> = { ...setOperations, ...policyOperations, ...accountOperations };

/** What every Identity Center call goes through: the rate limit, validation, and finding its instance and set. */
export class SsoAdminApi implements Service {
  readonly name = "ssoadmin";
  readonly protocol = jsonProtocol("SWBExternalService", "Message");
  readonly errors = passingErrors;

  constructor(private readonly world: World) {}

  handle(name: string, input: any, context: Context): unknown {
    const { world } = this;
    const { history, quotas, settings } = world;
    const rate = { perSecond: settings.limits.callsPerSecond };
    if (!quotas.take(`ssoadmin ${context.account} ${context.region}`, rate)) throw this.errors.throttle;
    history.catchUp();

    const operation = operations[name];
    validate(input, operation?.required ?? []);
    if (name === "ListInstances") {
      return page("Instances", world.instancesListedTo(context).map(instanceOnWire), input, settings.pageSize);
    }
    if (!operation) throw unknownOperation(name);

    const setArn = operation.on === "set" ? input[operation.arnMember] : undefined;
    const call: InstanceCall = {
      input,
      context,
      world,
      instance: this.instanceFor(name, input.InstanceArn ?? instanceArnOf(setArn), setArn, context),
      moment: isWrite(name) ? undefined : history.seenBy(context, settings.readings.readLagMs),
      page: (field, items) => page(field, items, input, settings.pageSize),
    };
    const run = () => (operation.on === "set" ? operation.run(this.withSet(call, setArn)) : operation.run(call));
    return isWrite(name) ? history.write(context.now, run) : run();
  }

  private instanceFor(operation: string, arn: string, setArn: string | undefined, context: Context): Instance {
    const { readings, kmsFailure } = this.world.settings;
    const instance = this.world.instancesSeenBy(context).find((candidate) => candidate.arn === arn);
    const isMember = this.world
      .instancesListedTo(context)
      .some((candidate) => candidate.arn === arn && candidate.region === context.region);
    if (!instance && !isMember && readings.foreignInstanceError === "not-found") {
      throw setArn ? setNotFound(setArn) : notFound(`Could not find Instance with arn ${arn}`);
    }
    if (!instance) {
      throw denied(`User: ${context.caller?.arn} is not authorized to perform: sso:${operation} on resource: ${arn}`);
    }
    if (instance.kind === "account") {
      throw invalid("This operation is not supported for account instances of IAM Identity Center.");
    }
    if (kmsFailure) throw kmsError(kmsFailure);
    return instance;
  }

  private withSet(call: InstanceCall, arn: string): SetCall {
    const { sets, settings, organization } = this.world;
    const set = sets.get(arn);
    const template = set?.template.asOf(call.moment);
    if (!template || set?.instanceArn !== call.instance.arn) throw setNotFound(arn);

    const management = organization.managementAccountId;
    const touchesManagement = set.role(management) !== undefined || call.input.TargetId === management;
    const isWriting = call.moment === undefined;
    if (isWriting && touchesManagement && call.context.account !== management) throw denied("");
    return { ...call, set, template, edit: (changes) => set.edit(changes, settings.readings) };
  }
}

function instanceArnOf(setArn: string): string {
  return setArn.replace(/:permissionSet\/([^/]+)\/.*/, ":instance/$1");
}

function instanceOnWire({ arn, identityStoreId, ownerAccountId, region }: Instance): object {
  return {
    InstanceArn: arn,
    IdentityStoreId: identityStoreId,
    OwnerAccountId: ownerAccountId,
    Status: "ACTIVE",
    PrimaryRegion: region,
  };
}
