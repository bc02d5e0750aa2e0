module.exports = {
  roots: ["tests"],
  testMatch: ["**/*.test.ts"],
  transform: { "\\.ts$": ["@swc/jest", { jsc: { target: "es2022", transform: { useDefineForClassFields: false } } }] },
  moduleNameMapper: { "^(\\.{1,2}/.*)\\.js$": "$1" },
  setupFiles: ["<rootDir>/tests/jest-setup.js"],
  testTimeout: 240_000,
};
