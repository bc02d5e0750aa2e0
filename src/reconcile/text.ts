/** `1 account`, `2 accounts`. */
export function count(amount: number, noun: string): string {
  return `${amount} ${noun}${amount === 1 ? "" : "s"}`;
}

/** Joins the first items of a list that may be too long to read, and counts the rest. */
export function firstFew(items: readonly string[], separator = ", ", most = 5): string {
  const rest = items.length - most;
  return (rest > 1 ? [...items.slice(0, most), `and ${rest} more`] : items).join(separator);
}

/** Someone else's text for a message, in which it cannot start a line of its own or steer the terminal. */
export function printable(text: string): string {
  return text.replace(/[\p{Cc}\p{Bidi_Control}\p{Zl}\p{Zp}]/gu, (each) => `\\u{${each.codePointAt(0)!.toString(16)}}`);
}
