export * from "./account-assignment";
export * from "./account-assignments";
export * from "./customer-managed-policy-attachment";
export * from "./customer-managed-policy-attachments-exclusive";
export * from "./managed-policy-attachment";
export * from "./managed-policy-attachments-exclusive";
export * from "./permission-set";
export * from "./permission-set-inline-policy";
export * from "./permissions-boundary-attachment";
export * from "./provisioning";
export type {
  Boundary,
  BoundaryArgs,
  ProvisioningResource,
  ExclusiveArgs,
  PolicyReference,
  PolicyReferenceArgs,
  SetArgs,
  SetResource,
  Timeouts,
} from "./common";
