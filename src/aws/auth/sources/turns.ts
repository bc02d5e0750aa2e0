/** The latest turn, by the file that holds the token. */
const turns = new Map<string, Promise<unknown>>();

/** Providers that share a login take turns at its file, since a refresh token may work only once. */
export function inTurn<T>(path: string, work: () => Promise<T>): Promise<T> {
  const turn = (turns.get(path) ?? Promise.resolve()).then(work, work);
  turns.set(path, turn);
  return turn;
}
