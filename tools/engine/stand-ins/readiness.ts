// Engine 3.125 asks whether a plugin is ready by calling a method with an empty name. Node.js 20 resets that stream,
// which the engine takes for a yes. Node.js 24.16 drops the connection, and the engine then waits 10 s for each plugin.
// So the first connection is answered here as Node.js 20 would, and the engine is sent on to a second.
import http2 from "node:http2";
import type { Socket } from "node:net";

const PREFACE_BYTES = 24;
const FRAME = { headers: 1, reset: 3, settings: 4, goAway: 7 };

function frame(type: number, stream: number, ...words: number[]): Buffer {
  const bytes = Buffer.alloc(9 + 4 * words.length);
  bytes.writeUIntBE(4 * words.length, 0, 3);
  bytes.writeUInt8(type, 3);
  [stream, ...words].forEach((word, index) => bytes.writeUInt32BE(word, 5 + 4 * index));
  return bytes;
}

function answerProbe(socket: Socket): void {
  const { NGHTTP2_NO_ERROR, NGHTTP2_PROTOCOL_ERROR } = http2.constants;
  let received = Buffer.alloc(0);
  socket.on("error", () => undefined).write(frame(FRAME.settings, 0));
  socket.on("data", (chunk) => {
    received = Buffer.concat([received, chunk]);
    for (let at = PREFACE_BYTES; at + 9 <= received.length; at += 9 + received.readUIntBE(at, 3)) {
      if (received[at + 3] !== FRAME.headers || socket.writableEnded) continue;
      socket.write(frame(FRAME.goAway, 0, 1, NGHTTP2_NO_ERROR));
      socket.end(frame(FRAME.reset, 1, NGHTTP2_PROTOCOL_ERROR));
    }
  });
}

if (process.env.ANSWER_READINESS_PROBE) {
  const { createServer } = http2;
  http2.createServer = ((options: http2.ServerOptions) => {
    const server = createServer(options);
    const [serve] = server.listeners("connection") as [(socket: Socket) => void];
    return server.off("connection", serve).once("connection", (socket) => {
      server.on("connection", serve);
      answerProbe(socket);
    });
  }) as typeof createServer;
}
