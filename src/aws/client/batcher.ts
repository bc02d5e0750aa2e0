import type { Aws } from "./aws";

interface Batch<Answer> {
  names: Set<string>;
  closed: AbortController;
  answer?: Promise<Answer>;
}

/** Lets reads that are made at about the same time share one call of an API that takes several names. */
export class Batcher<Answer> {
  private readonly open = new Map<string, Batch<Answer>>();

  /** `call` gets at most `size` names, all of one group. */
  constructor(
    private readonly size: number,
    private readonly call: (aws: Aws, names: string[], group: string) => Promise<Answer>,
  ) {}

  /** The answer of the call that includes `names`. That call waits at most `ms` for others to join it. */
  async ask(aws: Aws, names: string[], ms: number, group = ""): Promise<Answer> {
    const batch = this.withRoomFor(names.length, group);
    for (const name of names) batch.names.add(name);
    if (batch.names.size >= this.size) this.close(batch, group);
    // The sleep rejects when another read closes the batch first.
    await aws.deadline.clock.sleep(ms, batch.closed.signal).catch(() => undefined);
    this.close(batch, group);
    return (batch.answer ??= this.call(aws, [...batch.names], group));
  }

  private withRoomFor(count: number, group: string): Batch<Answer> {
    const current = this.open.get(group);
    if (current && current.names.size + count <= this.size) return current;
    const batch = { names: new Set<string>(), closed: new AbortController() };
    this.open.set(group, batch);
    return batch;
  }

  private close(batch: Batch<Answer>, group: string): void {
    if (this.open.get(group) === batch) this.open.delete(group);
    batch.closed.abort();
  }
}
