/* The only code in the program's process that calls AWS. Load it on demand, since it brings in the SDK. */
import { Aws } from "../../aws/client/aws";
import { Cloud } from "../../aws/client/cloud";
import type { ProviderSettings } from "../../aws/settings";
import { readDeployedImage, type ImageQuery } from "../../ecs/deployed-image";
import { locateService, shortName } from "../../ecs/names";
import { Failure } from "../../reconcile/failure";
import { printable } from "../../reconcile/text";
import type { Clock } from "../../reconcile/time/clock";
import { Deadline } from "../../reconcile/time/deadline";
import { MINUTE } from "../../reconcile/time/duration";

const TIMEOUT = 2 * MINUTE;

export interface ImageArgs extends ImageQuery {
  cluster?: string;
  service: string;
  region?: string;
}

/** Reads for one run of a program, which signs in once for each provider. */
export class ImageReader {
  private readonly cloud: Cloud;

  constructor(clock: Clock) {
    this.cloud = new Cloud(clock);
  }

  async read(args: ImageArgs, signIn: ProviderSettings, warn: (text: string) => void): Promise<string> {
    for (const name of ["service", "container"] as const) {
      if (typeof args[name] !== "string" || args[name] === "") throw new Failure(`\`${name}\` is required.`);
    }
    const { service, cluster } = args;
    const target = locateService(service, cluster);
    const connection = await this.cloud.connect(signIn, args.region, "ecs");

    // Elsewhere, the name would find no service or a stranger's.
    for (const arn of [service, cluster].filter((each) => each?.startsWith("arn:"))) {
      const [, , , region, account] = arn!.split(":");
      if (region === connection.region && account === (connection.session.account ?? account)) continue;
      throw new Failure(`${shortName(arn!)} is in account ${account} and ${region}, which the provider is not.`, {
        hint: "Give it the service's `region` and `provider`.",
      });
    }
    const report = { warn: (text: string) => warn(printable(text)), info() {}, status() {} };
    const aws = new Aws(connection, { deadline: new Deadline(this.cloud.clock, TIMEOUT), report });
    return readDeployedImage(aws, target, args);
  }
}
