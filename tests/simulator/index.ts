export { AwsError } from "./aws-error.js";
export type { Call } from "./call.js";
export { type Clock, realClock } from "./clock.js";
export type { Fault, FaultSpec } from "./faults.js";
export { failureReasons } from "./identity-center/failure-reasons.js";
export { harshReadings, kindReadings, type Readings } from "./identity-center/readings.js";
export { type Credentials, type Identity, MANAGEMENT_ACCOUNT } from "./keys.js";
export { Simulator, type SimulatorOptions } from "./simulator.js";
