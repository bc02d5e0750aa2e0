export { AwsError } from "./aws-error.js";
export type { Call } from "./call.js";
export { type Clock, realClock } from "./clock.js";
export type { Fault, FaultSpec } from "./faults.js";
export { type Credentials, type Identity, MANAGEMENT_ACCOUNT } from "./keys.js";
export { Simulator, type SimulatorOptions } from "./simulator.js";
