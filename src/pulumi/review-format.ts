import type { SetChange } from "../ssoadmin/review/change";
import type { Survey } from "../ssoadmin/review/survey";
import type { Kind } from "./format";

/* What the provider tells the `review` command. It lasts for one preview, so it is no stored format. */

/** The variable that names a file, to which a preview appends a `PlanRecord` on each line. */
export const REVIEW_FILE = "AWS_CONVERGE_REVIEW_FILE";

/** One resource's plan, with no secret in it. Of several with the same URN, the last counts. */
export interface PlanRecord {
  urn: string;
  /** The arguments that the preview does not know yet. */
  unknown: string[];
  /** False if the provider could not say what the resource will do. */
  isPlanned: boolean;
  /** Why `pulumi up` may stop. */
  obstacles: string[];
  /** It replaces an object that is deleted before it is made. */
  deletesFirst: boolean;
  /** For a resource of Identity Center. The set is surveyed where the resource changes it. */
  change?: SetChange;
  survey?: Survey;
  /** Some of what it would find in AWS was not read, such as what `exclusive` revokes. */
  isCutShort?: boolean;
  /** For one of ECS. */
  deployment?: { kind: Kind; account?: string; region?: string; label: string; steps: string[] };
}
