import { JsonService } from "./json-service.js";

/** Application Auto Scaling. It knows which services are scalable targets. A test moves their counts by hand. */
export class AutoScaling extends JsonService {
  private readonly resourceIds = new Set<string>();

  constructor() {
    super("appautoscaling", "AnyScaleFrontendService");
  }

  /** Registers a service, given as `cluster/name`. */
  addTarget(service: string) {
    this.resourceIds.add(`service/${service}`);
  }

  protected readonly operations = {
    DescribeScalableTargets: ({ ServiceNamespace, ResourceIds }: any) => ({
      ScalableTargets: [...this.resourceIds]
        .filter((id) => ServiceNamespace === "ecs" && (ResourceIds?.includes(id) ?? true))
        .map((ResourceId) => ({ ServiceNamespace, ResourceId, ScalableDimension: "ecs:service:DesiredCount" })),
    }),
  };
}
