/** The settings of one `aws.Provider`, or of the default one. Plain JSON, and part of the stored format. */
export interface ProviderSettings {
  region?: string;
  profile?: string;
  /** URLs by service key. */
  endpoints?: Record<string, string>;
  defaultTags?: Record<string, string>;
  ignoreTags?: { keys?: string[]; keyPrefixes?: string[] };
}

/** The stack's `aws-converge:*` settings. Plain JSON, and part of the stored format. */
export interface StackSettings {
  heal: boolean;
  adoptExisting: boolean;
  ignoreAccountIds: string[];
  /** In milliseconds. */
  iamPropagationTimeout: number;
}
