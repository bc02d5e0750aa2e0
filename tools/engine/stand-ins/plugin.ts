import { createRequire } from "node:module";
import { join } from "node:path";
import "./readiness.js";

// The engine starts plugins in the program's directory. They use that program's SDK, and the gRPC that it brings.
export const fromProgram = createRequire(join(process.cwd(), "package.json"));
export const fromSdk = createRequire(fromProgram.resolve("@pulumi/pulumi"));

/** Serves unary calls on loopback, and prints the port, which is how the engine finds a plugin. */
export function serve(definition: unknown, methods: Record<string, (request: any) => unknown>): void {
  const grpc = fromSdk("@grpc/grpc-js");
  const handlers = Object.entries(methods).map(([name, method]) => [
    name,
    async ({ request }: { request: unknown }, reply: (error: unknown, response?: unknown) => void) => {
      try {
        reply(null, await method(request));
      } catch (error) {
        reply(error);
      }
    },
  ]);
  const server = new grpc.Server({ "grpc.max_receive_message_length": -1 });
  server.addService(definition, Object.fromEntries(handlers));
  server.bindAsync("127.0.0.1:0", grpc.ServerCredentials.createInsecure(), (error: Error | null, port: number) => {
    if (error) throw error;
    process.stdout.write(`${port}\n`);
  });
}
