import { ensure } from "../../../reconcile/memo";
import type { SetState } from "../../../ssoadmin/permission-set/types";
import { secretKeys } from "../../engine-internals/secrets";
import type { Outputs } from "../../format";
import type { Peers } from "../../peers";

/*
 * A resource can read its set's name and inline policy from AWS, where nothing marks them as secret. It hears of that
 * from the set, from the program if `--target` leaves the set out, and from its own state if no program runs.
 */

type Bag = Partial<Outputs>;

const isSet = ({ __converge }: Bag): boolean => __converge?.kind === "ssoadmin:PermissionSet";
const keysOf = (bag: Bag): string[] => [...secretKeys(bag), ...(bag.__state?.secretOfSet ?? [])];

/** What one command has heard of the secrets of permission sets, by their ARNs. */
export class SetSecrets {
  private readonly fromSets = new Map<unknown, { keys: Set<string>; name: unknown }>();
  private readonly fromMembers = new Set<unknown>();

  /** Takes the inputs and outputs of one resource. */
  learn(...bags: Bag[]): void {
    for (const bag of bags) if (bag.__state?.secretOfSet?.includes("name")) this.fromMembers.add(bag.permissionSetArn);
    const { arn, name } = bags.find((bag) => isSet(bag) && bag.arn) ?? {};
    if (!arn) return;
    const { keys } = ensure(this.fromSets, arn, () => ({ keys: new Set<string>(), name }));
    for (const key of bags.flatMap(keysOf)) keys.add(key);
  }

  isSecret(key: string, arn: unknown, peers?: Peers): boolean {
    const own = this.fromSets.get(arn);
    if (own) return own.keys.has(key);
    return (key === "name" && this.fromMembers.has(arn)) || !!peers?.others.some(({ secret }) => secret?.includes(key));
  }

  nameOf(arn: unknown): string | undefined {
    return this.fromSets.get(arn)?.name as string | undefined;
  }

  /** See `State.secretOfSet`. */
  toStore(inputs: Bag, olds: Bag, kept: SetState, peers?: Peers): string[] {
    if (!isSet(inputs)) return this.isSecret("name", inputs.permissionSetArn, peers) ? ["name"] : [];
    return kept.handedOver?.inlinePolicy && keysOf(olds).includes("inlinePolicy") ? ["inlinePolicy"] : [];
  }
}
