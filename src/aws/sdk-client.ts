const QUIET = "AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED";

/** Constructs an SDK client that sends each request once, and prints nothing into the user's Pulumi output. */
export function newSdkClient<Client>(Client: new (config: object) => Client, config: object): Client {
  const before = process.env[QUIET];
  process.env[QUIET] = "true";
  try {
    // The SDK's own retries would hide that a write was sent twice.
    return new Client({ ...config, maxAttempts: 1, retryMode: "standard" });
  } finally {
    if (before === undefined) delete process.env[QUIET];
    else process.env[QUIET] = before;
  }
}
