const js = require("@eslint/js");
const { defineConfig } = require("eslint/config");
const { createTypeScriptImportResolver } = require("eslint-import-resolver-typescript");
const { importX } = require("eslint-plugin-import-x");
const globals = require("globals");
const ts = require("typescript-eslint");

/** The folders of src, from the top down. Each may import the rows below its own, and nothing else in src. */
const LAYERS = [["cli"], ["pulumi"], ["ssoadmin", "ecs"], ["organizations", "identitystore"], ["aws"], ["reconcile"]];

const zones = [
  ...LAYERS.flatMap((row, index) => {
    const below = LAYERS.slice(index + 1).flat();
    return row.map((folder) => ({
      target: `src/${folder}`,
      from: "src",
      except: [folder, ...below],
      message: `src/${folder} may import ${below.length > 0 ? `only ${below.join(", ")}` : "nothing else in src"}.`,
    }));
  }),
  { target: "src", from: ["tests", "tools"] },
  { target: "tools/simulator", from: ["src", "dist"], message: "The simulator follows AWS, not the package." },
];

/** The files that plan, or change state. They are functions of plain data. */
const PLANNERS = [
  "plan",
  "state",
  "verdict",
  "difference",
  "roles",
  "notes",
  "goal",
  "edits",
  "hand-edit*",
  "hold-back",
  "arguments",
  "settings",
  "model/*",
  "selection/guards",
];
/** The modules that the ECS planners are made of. */
const ECS_PLANNERS = [
  "services",
  "deployment/watch/{events,records,stages,status,watch}",
  "service/{wanted,capacity,conflicts,notices,refusals,read,fields/*}",
];
const PURE = "A planner is a pure function: it neither reads, writes, waits nor tells the time.";
const CLIENTS_AND_CLOCKS = ["**/aws/client/*", "**/time/clock", "**/time/deadline", "**/time/retry", "**/context"];
const READS_AND_WRITES = ["observe", "run", "coordinator", "queue", "listing", "existence", "labels"].map(
  (name) => `**/${name}`,
);

/** What no planner holds, be it a file or a resource's member, which `within` then selects. */
const impure = (within = "") =>
  [
    ":function[async=true]",
    "MemberExpression[object.name='Date'][property.name='now']",
    "NewExpression[callee.name='Date'][arguments.length=0]",
    "MemberExpression[object.name='Math'][property.name='random']",
    "Identifier[name=/^(aws|reader|coordinatorOf|setTimeout)$/]",
  ].map((selector) => ({ selector: within + selector, message: PURE }));

const mayNotImport = (...group) => ({ "no-restricted-imports": ["error", { patterns: [{ group }] }] });

module.exports = defineConfig(
  { ignores: ["dist", ".cache"] },
  js.configs.recommended,
  ts.configs.recommended,
  {
    languageOptions: { globals: globals.node },
    rules: { "@typescript-eslint/no-unused-vars": ["error", { ignoreRestSiblings: true, argsIgnorePattern: "^_" }] },
  },
  { files: ["**/*.js"], rules: { "@typescript-eslint/no-require-imports": "off" } },
  { files: ["tests/**", "tools/**"], rules: { "@typescript-eslint/no-explicit-any": "off" } },
  {
    files: ["src/**", "tools/**"],
    plugins: { "import-x": importX },
    settings: { "import-x/extensions": [".ts"], "import-x/resolver-next": [createTypeScriptImportResolver()] },
    rules: {
      "import-x/no-restricted-paths": ["error", { basePath: __dirname, zones }],
      "import-x/no-cycle": ["error", { includeTypes: true, ignoreExternal: true }],
    },
  },
  {
    files: ["src/**"],
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      "@typescript-eslint/explicit-module-boundary-types": "error",
      "@typescript-eslint/no-floating-promises": "error",
      "@typescript-eslint/no-misused-promises": "error",
    },
  },
  { files: ["src/**"], ignores: ["src/pulumi/**"], rules: mayNotImport("@pulumi/*") },
  { files: ["src/reconcile/**"], rules: mayNotImport("@pulumi/*", "@aws-sdk/*", "@smithy/*") },
  {
    files: ["src/{ssoadmin,ecs}/**"],
    rules: { "no-restricted-syntax": ["error", ...impure("Property[key.name=/^(plan|record|read)$/] ")] },
  },
  {
    files: [
      ...PLANNERS.map((pattern) => `src/{ssoadmin,ecs}/**/${pattern}.ts`),
      ...ECS_PLANNERS.map((pattern) => `src/ecs/${pattern}.ts`),
    ],
    rules: {
      "@typescript-eslint/no-restricted-imports": [
        "error",
        {
          patterns: [
            { group: CLIENTS_AND_CLOCKS, message: "A planner has no client, reader or clock, not even as a type." },
            { group: ["@aws-sdk/*", "node:timers*", ...READS_AND_WRITES], allowTypeImports: true, message: PURE },
          ],
        },
      ],
      "no-restricted-globals": ["error", "setTimeout", "setInterval", "performance", "process", "fetch"],
      "no-restricted-syntax": ["error", ...impure()],
    },
  },
  {
    files: ["src/{ssoadmin,ecs,organizations,identitystore}/**"],
    rules: {
      "id-denylist": ["error", "isDryRun", "occasion", "purpose", "hasRefreshed"],
      ...mayNotImport("@pulumi/*", "**/reconcile/lifecycle"),
    },
  },
  { files: ["tools/simulator/**"], rules: mayNotImport("pulumi-aws-converge*") },
);
