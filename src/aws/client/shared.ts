/* The resources of one command share caches and queues. Each module declares its own with one of these functions. */

/** Tells apart those who may share. The objects themselves hold nothing. */
export interface Scopes {
  readonly identity: object;
  readonly account: object;
}

type Getter<T> = (client: { connection: { scopes: Scopes } }) => T;

/** One value for all who work with the same identity in the same region, such as a cache of reads. */
export function perIdentity<T>(make: () => T): Getter<T> {
  return per("identity", make);
}

/** One value for all who work in the same account and region, whatever their identity, such as a queue. */
export function perAccount<T>(make: () => T): Getter<T> {
  return per("account", make);
}

function per<T>(scope: keyof Scopes, make: () => T): Getter<T> {
  const values = new WeakMap<object, T>();
  return ({ connection: { scopes } }) => {
    if (!values.has(scopes[scope])) values.set(scopes[scope], make());
    return values.get(scopes[scope]) as T;
  };
}
