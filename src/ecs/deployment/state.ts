import type { Service } from "@aws-sdk/client-ecs";
import { mayHaveLanded, type Result } from "../../reconcile/resource";
import { SECOND } from "../../reconcile/time/duration";
import { primaryOf, revisionOf } from "../services";
import type { Attempt, History, Outcome, Progress, Seen, Step, Terms } from "./types";
import { watchAfter, watchOfDeployment, watchOfRolledBack, watchOfWrite } from "./watch/state";
import type { Watch } from "./watch/watch";

/** AWS does not promise that its operations all round a timestamp alike. */
export const ROUNDING = SECOND;

/** The best that is known of the service before this operation's write. */
export function latestOf({ progress }: History, { service }: Seen): Service | undefined {
  return service && (progress?.confirmed ?? service);
}

/** Whether the read is from before the last deployment that was seen to succeed. */
export function isOutdated({ since = 0 }: History, service: Service): boolean {
  return Number(primaryOf(service)?.createdAt) < since - ROUNDING;
}

/** Whether an earlier attempt may have changed the service, and has not succeeded. */
export function isHalfDone({ pending }: History): boolean {
  return pending !== undefined && !pending.unsent;
}

export function afterSeeing(history: History, seen: Seen): History {
  const { at, service, evidence, rolledBack } = seen;
  const progress = { firstSeenAt: at, ...history.progress, read: service ?? history.progress?.read, rolledBack };
  if (!progress.watch || !service) return { ...history, progress };
  const pending = { ...history.pending, known: revisionsIn(service, history.pending?.known) };
  return watching({ ...history, pending, progress }, watchAfter(progress.watch, service, at, evidence));
}

export function afterStep(terms: Terms, history: History, result: Result<Step, Outcome>): History {
  const { step, outcome, failure } = result;
  const { confirmed, read, rolledBack, watch } = history.progress!;
  const earlier = confirmed ?? read;

  switch (step.action) {
    case "confirm":
      return withProgress(history, { confirmed: outcome?.reply });
    case "check":
      if (!failure) return withProgress(history, { isChecked: true });
      return watch ? givenUp(history) : attempted(terms, history, earlier, "unsent");
    case "follow": {
      if (rolledBack) return watching(attempted(terms, history, read), watchOfRolledBack(read!, rolledBack, terms));
      const isResumed = history.pending?.deployment === primaryOf(earlier!)?.id;
      return watching(attempted(terms, history, earlier), watchOfDeployment(earlier!, terms, isResumed));
    }
    case "update":
      if (!mayHaveLanded(result)) return attempted(terms, history, earlier, "unsent");
      return afterWrite(terms, history, { earlier, reply: outcome?.reply, scales: "desiredCount" in step.change });
  }
}

interface Write {
  /** Absent for a create. */
  earlier?: Service;
  /** Absent if the call got no answer. */
  reply?: Service;
  scales?: boolean;
}

/** After a create or an update that has landed, or may have. */
export function afterWrite(terms: Terms, history: History, { earlier, reply, scales }: Write): History {
  const written = withProgress(attempted(terms, history, earlier), { hasWritten: true, reply });
  if (!reply || !terms.waits) return written;
  const scaledFrom = scales ? [earlier?.desiredCount, terms.recorded.desiredCount] : [];
  return watching(written, watchOfWrite(reply, earlier, terms, { scaledFrom, isResumed: isHalfDone(history) }));
}

export function afterSuccess(history: History): History {
  const { deployment, isProvisional } = history.progress?.watch ?? {};
  if (!deployment) return { ...history, pending: undefined };
  // A rollback would revive an older deployment, which must not pass for a stale read.
  const since = isProvisional ? history.since : deployment.createdAt?.getTime();
  return { ...history, succeeded: deployment.id, since, provisional: isProvisional || undefined, pending: undefined };
}

/** Ends the watched deployment as failed, whatever later reads show. */
export function givenUp(history: History): History {
  return watching(history, { ...history.progress!.watch!, isStuck: true, isClosed: true });
}

function attempted(terms: Terms, history: History, service: Service | undefined, how?: "unsent"): History {
  const pending: Attempt = {
    ...history.pending,
    revision: terms.revision,
    known: revisionsIn(service, terms.recorded.revision ? [terms.recorded.revision] : []),
    unsent: (how === "unsent" && !isHalfDone(history)) || undefined,
  };
  return { ...history, pending };
}

function watching(history: History, watch: Watch): History {
  const { deployment, isStuck, isNew, start } = watch;
  const isFromZero = watch.isFromZero || (history.pending?.fromZero && !isNew && start.desiredCount !== 0);
  const pending = {
    ...history.pending,
    deployment: deployment?.id,
    stuck: isStuck || undefined,
    fromZero: isFromZero || undefined,
  };
  return withProgress({ ...history, pending }, { watch: { ...watch, isFromZero } });
}

function withProgress(history: History, learned: Partial<Progress>): History {
  return { ...history, progress: { ...history.progress!, ...learned } };
}

function revisionsIn(service: Service | undefined, known: string[] = []): string[] {
  return [...new Set([...known, ...(service?.deployments ?? []).map(revisionOf)])];
}
