import { AwsError } from "../aws-error.js";
import { MANAGEMENT_ACCOUNT } from "../keys.js";
import { JsonService } from "./json-service.js";

/** Knows which secrets exist, and has no values to give. */
export class SecretsManager extends JsonService {
  private readonly secrets = new Map<string, { DeletedDate?: Date }>();

  constructor(private readonly home: { partition: string; region: string }) {
    super("secretsmanager", "secretsmanager");
  }

  /** The ARN that a secret of this name has, or would have. */
  arn(name: string) {
    return `arn:${this.home.partition}:secretsmanager:${this.home.region}:${MANAGEMENT_ACCOUNT}:secret:${name}-AbCdEf`;
  }

  /** Returns its ARN. */
  add(name: string, { isMarkedForDeletion = false } = {}) {
    this.secrets.set(name, isMarkedForDeletion ? { DeletedDate: new Date(0) } : {});
    return this.arn(name);
  }

  protected readonly operations = {
    DescribeSecret: ({ SecretId: id }: any) => {
      if (id.startsWith("arn:") && id.split(":")[4] !== MANAGEMENT_ACCOUNT) {
        throw new AwsError("AccessDeniedException", "No resource-based policy allows secretsmanager:DescribeSecret");
      }
      // An ARN that ends in a hyphen and six characters is taken to be complete.
      const arn = /-[^-]{6}$/.test(id) ? id : `${id}-AbCdEf`;
      const name = [...this.secrets.keys()].find((each) => each === id || this.arn(each) === arn);
      if (!name) throw new AwsError("ResourceNotFoundException", "Secrets Manager can't find the specified secret.");
      return { ARN: this.arn(name), Name: name, ...this.secrets.get(name) };
    },
  };
}
