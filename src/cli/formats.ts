import { stringify } from "csv-stringify/sync";
import stringWidth from "string-width";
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

export function render<Row>(format: Format, columns: Column<Row>[], rows: Row[]): string {
  return { table, json, csv }[format](columns, rows);
}

/** JSON that is safe on a terminal. `JSON.stringify` leaves some control characters as they are. */
export function printableJson(value: unknown): string {
  const escape = (unit: string): string => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return JSON.stringify(value).replace(/[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu, (odd) => odd.split("").map(escape).join(""));
}

function table<Row>(all: Column<Row>[], rows: Row[]): string {
  if (rows.length === 0) return "";
  const columns = all.flatMap(({ title, value, cell = value }) => {
    if (!title) return [];
    const cells = [title, ...rows.map((row) => printable(cell(row) ?? ""))];
    const widths = new Map([...new Set(cells)].map((text) => [text, stringWidth(text)]));
    const widest = [...widths.values()].reduce((a, b) => Math.max(a, b));
    return [cells.map((text) => text + " ".repeat(widest - widths.get(text)!))];
  });
  const line = (index: number): string => columns.map((cells) => cells[index]).join("  ");
  return Array.from({ length: rows.length + 1 }, (_, index) => `${line(index).trimEnd()}\n`).join("");
}

/** One row to a line, so that two reports can be compared with `diff`. */
function json<Row>(columns: Column<Row>[], rows: Row[]): string {
  const objects = rows.map((row) => Object.fromEntries(columns.map(({ key, value }) => [key, value(row) ?? null])));
  return rows.length === 0 ? "[]\n" : `[\n${objects.map((each) => `  ${printableJson(each)}`).join(",\n")}\n]\n`;
}

function csv<Row>(columns: Column<Row>[], rows: Row[]): string {
  const records = rows.map((row) => columns.map(({ value }) => printable(value(row) ?? "")));
  // Where the list separator is a semicolon, a spreadsheet would start a new cell at one that is not in quotes.
  return stringify([columns.map(({ key }) => key), ...records], { escape_formulas: true, quoted_match: ";" });
}
