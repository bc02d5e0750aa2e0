/* The statements of an IAM policy, and what is certain about how two of them relate. */

/** What a statement's actions or resources match: any of the patterns, or with `isNot` all that none of them does. */
export interface Scope {
  patterns: string[];
  isNot: boolean;
}

/** One test of a condition. A statement applies where all its tests pass. */
export interface Clause {
  operator: string;
  key: string;
  values: string[];
}

export interface Statement {
  effect: "Allow" | "Deny";
  action: Scope;
  resource: Scope;
  condition: Clause[];
}

type Json = Record<string, unknown>;

export function statementsOf(document: string | undefined): Statement[] {
  const given = document ? [(JSON.parse(document) as { Statement?: Json[] }).Statement ?? []].flat() : [];
  return given.map((statement) => ({
    effect: statement.Effect === "Deny" ? "Deny" : "Allow",
    action: scopeOf(statement.Action, statement.NotAction),
    resource: scopeOf(statement.Resource, statement.NotResource),
    condition: Object.entries((statement.Condition ?? {}) as Record<string, Json>).flatMap(([operator, tests]) =>
      Object.entries(tests ?? {}).map(([key, values]) => ({ operator, key, values: [values].flat().map(String) })),
    ),
  }));
}

function scopeOf(named: unknown, allBut: unknown): Scope {
  const patterns = [named ?? allBut ?? []].flat().map((each) => (each === "*:*" ? "*" : String(each)));
  return { patterns, isNot: named === undefined && allBut !== undefined };
}

/** IAM ignores the case of an action, but not of a resource. */
export function inLowerCase({ patterns, isNot }: Scope): Scope {
  return { patterns: patterns.map((each) => each.toLowerCase()), isNot };
}

/** True only if `outer` is certain to match all that `inner` does. */
export function covers(outer: Scope, inner: Scope): boolean {
  const isAmong = (patterns: string[]) => (pattern: string) => patterns.some((each) => matchesAll(each, pattern));
  if (outer.isNot) return inner.isNot ? outer.patterns.every(isAmong(inner.patterns)) : !shareAny(outer, inner);
  return inner.isNot ? outer.patterns.includes("*") : inner.patterns.every(isAmong(outer.patterns));
}

/** False only if it is certain that nothing matches both. */
export function mayOverlap(a: Scope, b: Scope): boolean {
  if (a.isNot === b.isNot) return a.isNot || shareAny(a, b);
  return a.isNot ? !covers({ ...a, isNot: false }, b) : mayOverlap(b, a);
}

/** True only if `outer` is certain to pass wherever all of `inner` do. */
export function follows(outer: Clause, inner: Clause[]): boolean {
  return inner.some((clause) => {
    if (clause.operator !== outer.operator || !isSameKey(clause, outer)) return false;
    // A test passes for any of its values, and a negated one for none of them.
    const [fewer, more] = outer.operator.includes("Not") ? [outer, clause] : [clause, outer];
    return fewer.values.every((value) => more.values.includes(value));
  });
}

export function isSameKey(a: Clause, b: Clause): boolean {
  return a.key.toLowerCase() === b.key.toLowerCase();
}

/** A policy variable stands for any text, so it is one token. */
function tokensOf(pattern: string): string[] {
  return pattern.match(/\$\{[^}]*\}|[^]/g) ?? [];
}

/** Whether `outer` matches all that `inner` does. Only a `*` that ends a segment is sure to reach past a colon. */
function matchesAll(outer: string, inner: string): boolean {
  if (outer === inner || outer === "*") return true;
  if (!/[*?]/.test(outer) || !inner.startsWith(outer.split(/[*?]/)[0]!)) return false;
  const [pattern, text] = [tokensOf(outer), tokensOf(inner)];
  const isOpen = (tokens: string[], at: number): boolean => tokens[at] === "*" && (tokens[at + 1] ?? ":") === ":";
  // `matched[n]`: the pattern so far matches the first n tokens of the text.
  let matched = [true, ...text.map(() => false)];
  for (const [at, token] of pattern.entries()) {
    const next = [token === "*" && matched[0]!];
    for (const [n, each] of text.entries()) {
      const staysInSegment = each !== ":" && !isOpen(text, n);
      if (token === "*") next.push(matched[n + 1]! || (next[n]! && (staysInSegment || isOpen(pattern, at))));
      else next.push(matched[n]! && (token === each || (token === "?" && /^[^*:]$/.test(each))));
    }
    matched = next;
  }
  return matched.at(-1)!;
}

/** Two patterns can match the same text only if they agree before their first wildcard and after their last. */
function shareAny(a: Scope, b: Scope): boolean {
  const partsOf = (pattern: string): string[] => pattern.split(/\$\{[^}]*\}|[*?]/);
  const mayAgree = (x: string[], y: string[]): boolean =>
    (x[0]!.startsWith(y[0]!) && y.length > 1) || (y[0]!.startsWith(x[0]!) && x.length > 1) || x[0] === y[0];
  const backwards = (parts: string[]): string[] => parts.map((part) => [...part].reverse().join("")).reverse();
  const others = b.patterns.map(partsOf);
  return a.patterns
    .map(partsOf)
    .some((x) => others.some((y) => mayAgree(x, y) && mayAgree(backwards(x), backwards(y))));
}
