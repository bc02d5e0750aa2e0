import { randomUUID } from "node:crypto";
import type { Quotas } from "../quotas.js";
import { passingErrors, tooManyRequests } from "./errors.js";
import { type History, Tracked } from "./history.js";
import type { PermissionSet } from "./permission-set.js";
import type { Settings } from "./settings.js";

export type RequestKind = "provision" | "assign" | "unassign";

export interface RequestSpec {
  kind: RequestKind;
  set: PermissionSet;
  accountIds: readonly string[];
  /** The inputs that its status repeats. */
  echo: object;
  /** Does the work when the request ends, and returns the `FailureReason` if it failed. */
  finish(): string | undefined;
}

type Progress = { Status: "IN_PROGRESS" | "SUCCEEDED" | "FAILED"; FailureReason?: string } | undefined;

export interface Request extends RequestSpec {
  id: string;
  createdAt: number;
  status: Tracked<Progress>;
}

/** The asynchronous requests, and the locks and limits on those that are open together. */
export class Requests {
  readonly all = new Map<string, Request>();
  readonly open = new Set<Request>();
  /** Each fails the next request of its kind, before that has any effect. */
  readonly doomed: { kind: RequestKind | undefined; reason: string }[] = [];

  constructor(
    private readonly history: History,
    private readonly quotas: Quotas,
    private readonly settings: Settings,
  ) {}

  start(spec: RequestSpec, now: number): Request {
    const { history, settings } = this;
    if ([...this.open].some((other) => this.locks(other, spec))) throw passingErrors.conflict;
    if (this.isOverLimit(spec.kind)) {
      throw settings.readings.concurrencyError === "conflict" ? passingErrors.conflict : tooManyRequests;
    }

    const request: Request = {
      ...spec,
      id: randomUUID(),
      createdAt: now,
      status: new Tracked<Progress>(history, undefined),
    };
    request.status.value = { Status: "IN_PROGRESS" };
    this.all.set(request.id, request);
    this.open.add(request);

    const doom = this.takeDoom(spec.kind);
    history.schedule(now + settings.requestMs, () => {
      const FailureReason = doom ?? spec.finish();
      request.status.value = { Status: FailureReason === undefined ? "SUCCEEDED" : "FAILED", FailureReason };
      this.open.delete(request);
    });
    return request;
  }

  private takeDoom(kind: RequestKind): string | undefined {
    const index = this.doomed.findIndex((doom) => (doom.kind ?? kind) === kind);
    return index < 0 ? undefined : this.doomed.splice(index, 1)[0]?.reason;
  }

  private locks(open: RequestSpec, next: RequestSpec): boolean {
    switch (this.settings.readings.conflictLock) {
      case "none":
        return false;
      case "account":
        return next.accountIds.some((id) => open.accountIds.includes(id));
      case "set":
        return open.set === next.set;
      case "instance":
        return open.set.instanceArn === next.set.instanceArn;
    }
  }

  private isOverLimit(kind: RequestKind): boolean {
    if (!this.quotas.enabled) return false;
    const { readings, limits } = this.settings;
    const reached = (kinds: RequestKind[], limit: number) =>
      kinds.includes(kind) && [...this.open].filter((request) => kinds.includes(request.kind)).length >= limit;
    return (
      reached(readings.provisioningLimitCountsUnfinished ? ["provision"] : [], limits.openProvisionings) ||
      reached(readings.deletionsCountAsOpenAssignments ? ["assign", "unassign"] : ["assign"], limits.openAssignments)
    );
  }
}
