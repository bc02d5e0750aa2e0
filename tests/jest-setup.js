const { isNativeError } = require("node:util").types;

// Jest's sandbox has an Error class of its own, so Node's socket errors fail `instanceof Error` there, and the
// AWS SDK then wraps them and loses their name and code. Tests must see the errors that users' processes see.
Object.defineProperty(Error, Symbol.hasInstance, {
  value(candidate) {
    return (this === Error && isNativeError(candidate)) || Function.prototype[Symbol.hasInstance].call(this, candidate);
  },
});

process.env.AWS_EC2_METADATA_DISABLED = "true";
process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED = "true";
