name: getting-started
description: Runs the first example from this checkout
runtime: nodejs
main: examples/getting-started/index.ts
