/**
 * Works through the items, `width` at a time. After a failure it starts no more, and throws once the others have ended,
 * so that nothing is still writing when the failure is recorded.
 */
export async function inParallel<T>(
  items: Iterable<T>,
  width: number,
  work: (item: T) => Promise<void>,
): Promise<void> {
  const queue = [...items].reverse();
  const errors: unknown[] = [];
  async function worker(): Promise<void> {
    while (queue.length > 0 && errors.length === 0) await work(queue.pop() as T).catch((error) => errors.push(error));
  }
  await Promise.all(Array.from({ length: Math.min(width, queue.length) }, worker));
  if (errors.length > 0) throw errors[0];
}
