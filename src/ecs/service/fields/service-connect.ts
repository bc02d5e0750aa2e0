import type { LogConfiguration, ServiceConnectService } from "@aws-sdk/client-ecs";
import type { Args } from "../args";
import { asSet, pick } from "../../plain";
import { primaryOf } from "../../services";
import type { AsRead, Field } from "./field";

type Connect = NonNullable<Args["serviceConnectConfiguration"]>;
type Endpoint = NonNullable<Connect["services"]>[number];

const disabled = { serviceConnectConfiguration: { enabled: false } };

export const serviceConnect: Field<Connect | undefined> = {
  write: (value) =>
    value.enabled
      ? {
          serviceConnectConfiguration: {
            ...value,
            logConfiguration: value.logConfiguration as LogConfiguration | undefined,
            services: value.services?.map(writeEndpoint),
          },
        }
      : disabled,
  cleared: disabled,

  read(service, { serviceConnectConfiguration: declared }) {
    const live = primaryOf(service)?.serviceConnectConfiguration;
    if (!live?.enabled) return undefined;
    // Only Cloud Map could tell whether a name and an ARN stand for the same namespace.
    const isComparable = declared?.namespace?.startsWith("arn:") === live.namespace?.startsWith("arn:");
    const counterpart = ({ portName }: ServiceConnectService) =>
      declared?.services?.find((other) => other.portName === portName);
    return {
      enabled: true,
      namespace: declared?.enabled && !isComparable ? declared.namespace : live.namespace,
      accessLogConfiguration: pick(live.accessLogConfiguration, "format", "includeQueryParameters"),
      logConfiguration: pick(live.logConfiguration, "logDriver", "options", "secretOptions"),
      services: live.services?.map((endpoint) => readEndpoint(endpoint, counterpart(endpoint))),
    };
  },

  meaning(value) {
    if (!value?.enabled) return undefined;
    const { accessLogConfiguration: accessLog, logConfiguration: log, services = [] } = value;
    const endpoints = services.map((endpoint) => ({
      ...endpoint,
      discoveryName: endpoint.discoveryName ?? endpoint.portName,
      ingressPortOverride: endpoint.ingressPortOverride || undefined,
      clientAlias: asSet(endpoint.clientAlias),
    }));
    return {
      namespace: value.namespace,
      accessLog: accessLog && [accessLog.format, accessLog.includeQueryParameters ?? "DISABLED"],
      log: log && { ...log, secretOptions: asSet(log.secretOptions) },
      endpoints: asSet(endpoints),
    };
  },
};

function writeEndpoint({ clientAlias, tls, ...endpoint }: Endpoint): ServiceConnectService {
  return {
    ...endpoint,
    ingressPortOverride: endpoint.ingressPortOverride || undefined,
    clientAliases: clientAlias?.map(({ testTrafficRules: [rule] = [], ...alias }) => ({
      ...alias,
      testTrafficRules: rule?.header && { header: rule.header },
    })),
    tls: tls && { issuerCertificateAuthority: tls.issuerCertAuthority, kmsKey: tls.kmsKey, roleArn: tls.roleArn },
  };
}

function readEndpoint(live: ServiceConnectService, declared: Endpoint | undefined): AsRead<Endpoint> {
  const isNamedByEcs = (port: number | undefined): boolean =>
    declared?.clientAlias?.some((alias) => alias.port === port && alias.dnsName === undefined) ?? false;
  return {
    ...pick(live, "portName", "discoveryName", "ingressPortOverride", "timeout"),
    clientAlias: live.clientAliases?.map(({ port, dnsName, testTrafficRules }) => ({
      port,
      dnsName: isNamedByEcs(port) ? undefined : dnsName,
      testTrafficRules: testTrafficRules && [testTrafficRules],
    })),
    tls: live.tls && {
      ...pick(live.tls, "kmsKey", "roleArn"),
      issuerCertAuthority: live.tls.issuerCertificateAuthority,
    },
  };
}
