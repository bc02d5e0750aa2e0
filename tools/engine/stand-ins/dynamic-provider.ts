// The launcher that conda-forge's engine lacks. The dynamic-provider host itself is the SDK's.
import { createRequire } from "node:module";
import { join } from "node:path";
import "./readiness.js";

createRequire(join(process.cwd(), "package.json"))("@pulumi/pulumi/cmd/dynamic-provider");
