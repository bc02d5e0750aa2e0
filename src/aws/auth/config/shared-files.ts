import { join } from "node:path";
import type { Clock } from "../../../reconcile/time/clock";
import { Failure } from "../../../reconcile/failure";
import type { ProviderSettings } from "../../settings";
import { env, expandPath, home } from "./environment";
import { STORED } from "../hints";
import { parseIni, type Section } from "./ini";
import { readText, reasonOf } from "./text-file";

/** A section's values. One that is empty is left out. */
export type Values = Readonly<Record<string, string | undefined>>;

export interface Profile {
  name: string;
  values: Values;
}

const SETTING = "`aws:profile`";

interface File {
  /** Its path, and why it could not be read if so. */
  label: string;
  sections: Section[];
}

/** The config and credentials files, merged: later files win, and credentials files beat config files. */
export class SharedFiles {
  private constructor(
    private readonly config: File[],
    private readonly credentials: File[],
  ) {}

  static async load(settings: ProviderSettings, clock: Clock): Promise<SharedFiles> {
    const read = (given: string[] | undefined, variable: string, name: string): Promise<File[]> =>
      Promise.all(
        (given ?? [env(variable) ?? join(home(), ".aws", name)]).map((path) => load(clock, expandPath(path))),
      );
    return new SharedFiles(
      await read(settings.sharedConfigFiles, "AWS_CONFIG_FILE", "config"),
      await read(settings.sharedCredentialsFiles, "AWS_SHARED_CREDENTIALS_FILE", "credentials"),
    );
  }

  /** The profile that the settings or the environment choose. Only `default`, when nobody names it, may be missing. */
  chosenProfile({ profile }: ProviderSettings): Profile {
    if (profile) return this.profile(profile, SETTING);
    const variable = ["AWS_PROFILE", "AWS_DEFAULT_PROFILE"].find((name) => env(name));
    if (variable) return this.profile(env(variable)!, variable);
    return { name: "default", values: merge(this.profileSections("default")) };
  }

  /** `namedBy` says where the name came from. */
  profile(name: string, namedBy: string): Profile {
    const sections = this.profileSections(name);
    if (sections.length > 0) return { name, values: merge(sections) };
    throw this.missing(
      `profile "${name}"`,
      namedBy,
      `\`[profile ${name}]\` to a config file or \`[${name}]\` to a credentials file`,
    );
  }

  section(type: "sso-session" | "services", name: string, namedBy: string): Values {
    const sections = this.config.flatMap((file) => find(file, type, name));
    if (sections.length > 0) return merge(sections);
    throw this.missing(`${type} "${name}"`, namedBy, `\`[${type} ${name}]\` to a config file`);
  }

  toString(): string {
    return [...this.config, ...this.credentials].map(({ label }) => label).join(", ");
  }

  private profileSections(name: string): Section[] {
    const inConfig = (file: File): Section[] => {
      const prefixed = find(file, "profile", name);
      return prefixed.length === 0 && name === "default" ? find(file, undefined, name) : prefixed;
    };
    return [...this.config.flatMap(inConfig), ...this.credentials.flatMap((file) => find(file, undefined, name))];
  }

  private missing(what: string, namedBy: string, addition: string): Failure {
    return new Failure(`The ${what}, which ${namedBy} names, is in none of these files: ${this}.`, {
      hint: `Correct the name, or add ${addition}.${namedBy === SETTING ? ` ${STORED}` : ""}`,
    });
  }
}

async function load(clock: Clock, path: string): Promise<File> {
  try {
    return { label: path, sections: parseIni(await readText(clock, path)) };
  } catch (error) {
    // @pulumi/aws takes such a file for empty. A passing fault is different: skipping the file could change the identity.
    if (!/^(ENOENT|ENOTDIR|EISDIR|EACCES|EPERM)$/.test(reasonOf(error))) {
      throw new Failure(`Could not read ${path} (${reasonOf(error)}).`, { cause: error });
    }
    return { label: `${path} (not read: ${reasonOf(error)})`, sections: [] };
  }
}

function find({ sections }: File, type: string | undefined, name: string): Section[] {
  return sections.filter((section) => section.type === type && section.name === name);
}

function merge(sections: Section[]): Values {
  return Object.fromEntries(sections.flatMap(({ values }) => [...values]).filter(([, value]) => value !== ""));
}
