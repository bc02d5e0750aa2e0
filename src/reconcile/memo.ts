import { NotAttemptedError } from "./failure";

/** Shares each answer among everyone who asks for it. A failure is shared too, but not remembered. */
export class Memo {
  private readonly answers = new Map<string, Promise<unknown>>();

  get<T>(key: string, load: () => Promise<T>): Promise<T> {
    const shared = this.answers.get(key) as Promise<T> | undefined;
    if (!shared) return this.renew(key, load);
    return shared.catch((error) => (error instanceof NotAttemptedError ? this.get(key, load) : Promise.reject(error)));
  }

  /** Asks anew, and gives that answer to later callers. */
  renew<T>(key: string, load: () => Promise<T>): Promise<T> {
    const answer = load();
    this.answers.set(key, answer);
    answer.catch(() => this.answers.get(key) === answer && this.answers.delete(key));
    return answer;
  }

  has(key: string): boolean {
    return this.answers.has(key);
  }

  clear(): void {
    this.answers.clear();
  }
}

/** The map's value for a key, made on first use. */
export function ensure<K, V>(map: Map<K, V>, key: K, make: () => V): V {
  if (!map.has(key)) map.set(key, make());
  return map.get(key) as V;
}
