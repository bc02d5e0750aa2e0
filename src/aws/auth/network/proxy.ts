import { BlockList, isIP } from "node:net";
import { Failure } from "../../../reconcile/failure";
import type { ProviderSettings } from "../../settings";
import { env } from "../config/environment";

/** Go never sends these through a proxy. */
const LOOPBACK = ["127.0.0.0/8", "::1", "localhost"];

/** The proxy that @pulumi/aws would use for a URL, if any. */
export function proxyFor(url: URL, settings: ProviderSettings): URL | undefined {
  const proxy =
    url.protocol === "https:"
      ? (settings.httpsProxy ?? env("HTTPS_PROXY", "https_proxy") ?? settings.httpProxy)
      : (settings.httpProxy ?? env("HTTP_PROXY", "http_proxy"));
  const exceptions = (settings.noProxy ?? env("NO_PROXY", "no_proxy") ?? "").toLowerCase().split(/[\s,]+/);
  if (!proxy || [...LOOPBACK, ...exceptions].some((entry) => entry && covers(entry, url))) return undefined;

  const address = proxy.includes("://") ? proxy : `http://${proxy}`;
  if (/^https?:/i.test(address) && URL.canParse(address)) return new URL(address);
  // The address is not shown, since it may hold a password.
  throw new Failure(`The proxy for ${url.host} is not an HTTP or HTTPS URL.`, {
    hint: "Correct `aws:httpsProxy`, `aws:httpProxy`, HTTPS_PROXY or HTTP_PROXY. SOCKS proxies are not supported.",
  });
}

/** An entry is `*`, an address, a CIDR range, a domain with its subdomains, or `.domain` for the subdomains alone. */
function covers(entry: string, url: URL): boolean {
  if (entry === "*") return true;
  const host = url.hostname.replace(/^\[|\]$/g, "");
  const [, name = entry, port] = (isIP(entry) ? null : /^\[?(.*?)\]?:(\d+)$/.exec(entry)) ?? [];
  if (port && port !== (url.port || (url.protocol === "https:" ? "443" : "80"))) return false;
  if (isIP(host)) return inRange(host, name);
  const domain = name.replace(/^\*\./, ".");
  return domain.startsWith(".") ? host.endsWith(domain) : host === domain || host.endsWith(`.${domain}`);
}

function inRange(address: string, range: string): boolean {
  const [family, longest] = isIP(address) === 4 ? (["ipv4", 32] as const) : (["ipv6", 128] as const);
  const [network = "", bits = `${longest}`] = range.split("/");
  if (isIP(network) !== isIP(address) || !/^\d+$/.test(bits) || Number(bits) > longest) return false;
  const list = new BlockList();
  list.addSubnet(network, Number(bits), family);
  return list.check(address, family);
}
