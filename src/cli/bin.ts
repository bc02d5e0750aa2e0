#!/usr/bin/env node
import { systemClock } from "../reconcile/time/clock";
import { main } from "./main";

// A reader such as `head` may close the pipe once it has seen enough.
process.stdout.on("error", (error: NodeJS.ErrnoException) => {
  if (error.code !== "EPIPE") throw error;
});
// Nothing on standard error is part of the verdict.
process.stderr.on("error", () => {});

void main(process.argv.slice(2), {
  clock: systemClock,
  stdout: (text) => new Promise((resolve) => process.stdout.write(text, resolve)),
  stderr: (text) => process.stderr.write(text),
}).then((code) => (process.exitCode = code));
