import { stringify } from "csv-stringify/sync";
import stringWidth from "string-width";
import { ensure } from "../reconcile/memo";
import { printable } from "../reconcile/text";

export const FORMATS = ["table", "json", "csv"] as const;
export type Format = (typeof FORMATS)[number];

export interface Column<Row> {
  /** Its name in JSON and CSV. */
  key: string;
  /** Its heading. A table leaves out a column that has none. */
  title?: string;
  value(row: Row): string | undefined;
  /** What a table shows in place of the value. */
  cell?(row: Row): string;
}

/** Gives a line at a time, and keeps none. A table goes through `rows` twice. */
export function render<Row>(format: Format, columns: Column<Row>[], rows: Iterable<Row>): Iterable<string> {
  return { table, json, csv }[format](columns, rows);
}

/** JSON that is safe on a terminal. `JSON.stringify` leaves some control characters as they are. */
export function printableJson(value: unknown): string {
  const escape = (unit: string): string => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return JSON.stringify(value).replace(/[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu, (odd) => odd.split("").map(escape).join(""));
}

function* table<Row>(all: Column<Row>[], rows: Iterable<Row>): Iterable<string> {
  const measured = remembering((value) => ({ text: printable(value), width: stringWidth(printable(value)) }));
  const columns = all.flatMap(({ title, value, cell = value }) => (title ? { title, cell, width: title.length } : []));
  let isEmpty = true;
  for (const row of rows) {
    isEmpty = false;
    for (const column of columns) column.width = Math.max(column.width, measured(column.cell(row) ?? "").width);
  }
  if (isEmpty) return;

  const line = (values: string[]): string => {
    const cells = values.map(measured).map(({ text, width }, at) => text + " ".repeat(columns[at]!.width - width));
    return `${cells.join("  ").trimEnd()}\n`;
  };
  yield line(columns.map(({ title }) => title));
  for (const row of rows) yield line(columns.map(({ cell }) => cell(row) ?? ""));
}

/** One row to a line, so that two reports can be compared with `diff`. */
function* json<Row>(columns: Column<Row>[], rows: Iterable<Row>): Iterable<string> {
  const quoted = remembering(printableJson);
  let isEmpty = true;
  for (const row of rows) {
    const members = columns.map(({ key, value }) => `"${key}":${quoted(value(row) ?? null)}`);
    yield `${isEmpty ? "[" : ","}\n  {${members.join(",")}}`;
    isEmpty = false;
  }
  yield isEmpty ? "[]\n" : "\n]\n";
}

function* csv<Row>(columns: Column<Row>[], rows: Iterable<Row>): Iterable<string> {
  // Where the list separator is a semicolon, a spreadsheet would start a new cell at one that is not in quotes.
  const options = { escape_formulas: true, quoted_match: ";", eof: false };
  const cell = remembering((value) => stringify([[printable(value)]], options));
  yield `${columns.map(({ key }) => key).join(",")}\n`;
  for (const row of rows) yield `${columns.map(({ value }) => cell(value(row) ?? "")).join(",")}\n`;
}

/** Millions of rows are made of a few thousand names and IDs. */
function remembering<Result, Value = string>(work: (value: Value) => Result): (value: Value) => Result {
  const results = new Map<Value, Result>();
  return (value) => ensure(results, value, () => work(value));
}
