import { limitsOf, peersOf, sharesArguments, type Member, type Peers } from "../../src/pulumi/peers";
import { ForeignOutput, Reference, referencesIn, resolve, type Program } from "./program";

/** What the classes work out in the program's process. Any output is late here, but that of a `foreign` resource that exists. */
export function peersIn(program: Program, foreign: ReadonlySet<string>) {
  const members = Object.entries(program)
    .filter(([, { kind }]) => kind.startsWith("ssoadmin:"))
    .map(([name, declaration]): Member & { set: string } => {
      const { kind, secret, ignoreChanges, retainOnDelete } = declaration;
      const { permissionSetArn: arn, ...given } = declaration.args;
      const isLate = referencesIn(given).some((each) => !foreign.has(each.resource));
      const shares = !isLate && sharesArguments(kind, { isSecret: !!secret, ignoresChanges: !!ignoreChanges });
      return {
        peer: {
          id: `peer ${name}`,
          kind,
          name,
          secret: kind === "ssoadmin:PermissionSet" ? secret : undefined,
          args: shares ? resolve(given, (each) => (each as ForeignOutput).value) : undefined,
        },
        given,
        isRetained: !!retainOnDelete,
        hasDeletedWith: !!declaration.deletedWith,
        isFree: !isLate && kind !== "ssoadmin:PermissionSet" && !declaration.dependsOn && !declaration.deletedWith,
        set: arn instanceof Reference ? arn.resource : ((arn as string | undefined) ?? name),
      };
    });

  return (name: string): { peers?: Peers; set?: string; after: string[] } => {
    const self = members.find(({ peer }) => peer.name === name);
    if (!self) return { after: [] };
    const all = members.filter(({ set }) => set === self.set);
    const set = all.find((each) => each !== self && each.peer.kind === "ssoadmin:PermissionSet")?.peer.name;
    return { peers: peersOf(self, all), set, after: limitsOf(self, all).map(({ peer }) => peer.name) };
  };
}
