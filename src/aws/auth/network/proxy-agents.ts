import type { Agent, ClientRequest } from "node:http";
import type { AgentOptions } from "node:https";
import type { Socket } from "node:net";
import { HttpProxyAgent } from "http-proxy-agent";
import { HttpsProxyAgent } from "https-proxy-agent";

export function proxyAgent(proxy: URL, isSecure: boolean, options: AgentOptions): Agent {
  return isSecure ? new Tunnel(proxy, options) : new HttpProxyAgent(proxy, options);
}

class Tunnel extends HttpsProxyAgent<string> {
  constructor(
    proxy: URL,
    private readonly tls: AgentOptions,
  ) {
    super(proxy, tls);
  }

  /** The library would guess this from the call stack, and so never find a socket that it had kept alive. */
  override isSecureEndpoint(): boolean {
    return true;
  }

  override async connect(
    request: ClientRequest,
    target: Parameters<HttpsProxyAgent<string>["connect"]>[1],
  ): Promise<Socket> {
    let status = 200;
    request.once("proxyConnect", ({ statusCode }: { statusCode: number }) => (status = statusCode));
    // The library applies its TLS options to the proxy only, not to the host behind it.
    const { ca, rejectUnauthorized } = this.tls;
    const socket = await super.connect(request, Object.assign({}, target, { ca, rejectUnauthorized }));
    if (status === 200) return socket;
    // It would also replay the proxy's refusal as if AWS had answered.
    socket.destroy();
    const message = `the proxy ${this.proxy.host} answered ${status} when asked for ${target.host}`;
    throw Object.assign(new Error(message), { code: "EHOSTUNREACH" });
  }
}
