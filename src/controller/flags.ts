// The flags that an author adds to the operator, for settings and for connections alike.
import { unescape } from 'node:querystring';
import { z } from 'zod';

/** By name: `postgres-url` is the flag `--postgres-url` and the variable `POSTGRES_URL`. */
export type FlagSchemas = Readonly<Record<string, z.ZodType>>;

/** Where flags are read from. The command line wins. */
export interface FlagSource {
  readonly given?: Readonly<Record<string, string | undefined>>;
  readonly env?: Readonly<Record<string, string | undefined>>;
}

export interface FlagValues {
  readonly values: Readonly<Record<string, unknown>>;
  /** The parts of them that no log or status may show. */
  readonly secrets: readonly string[];
}

/** Every operator has these. */
export const builtInFlags = [
  'concurrency',
  'context',
  'controllers',
  'health-probe-bind-address',
  'help',
  'kubeconfig',
  'leader-elect',
  'log-level',
  'metrics-bind-address',
  'metrics-secure',
  'namespace',
  'namespace-selector',
  'rights-webhook-service',
  'selector',
  'shard-name',
  'shard-ring',
  'target-namespaces',
  'webhook-bind-address',
  'webhook-cert-dir',
  'webhook-name',
];

export function checkFlagNames(flags: FlagSchemas): void {
  for (const name of Object.keys(flags)) {
    if (!/^(?!no-)[a-z][a-z0-9]*(-[a-z0-9]+)*$/.test(name))
      throw new Error(`The flag "${name}": use lower-case words joined by "-", not starting with "no-"`);
    if (builtInFlags.includes(name))
      throw new Error(`The flag "${name}": every operator has one of that name; choose another`);
  }
}

export function variableOf(flag: string): string {
  return flag.toUpperCase().replaceAll('-', '_');
}

/** What `schema` takes, as JSON Schema. It is empty where that cannot be said. */
export function inputOf(schema: z.ZodType): z.core.JSONSchema.JSONSchema {
  const { $schema, ...input } = z.toJSONSchema(schema, {
    io: 'input',
    target: 'draft-7',
    unrepresentable: 'any',
  });
  return input;
}

/** As Go's flags are read. */
export function parseBoolean(text: string): boolean | undefined {
  return /^(true|false|t|f|1|0)$/i.test(text) ? /^[t1]/i.test(text) : undefined;
}

/** A value as it is written on the command line. */
export function flagText(value: unknown): string {
  return typeof value === 'string' ? value : JSON.stringify(value);
}

/** Reads `text` as the type that `schema` takes: as it is, as items between commas, or as JSON. */
export function parseFlag(schema: z.ZodType, text: string | undefined): z.ZodSafeParseResult<unknown> {
  if (text === undefined) return schema.safeParse(undefined);
  const input = inputOf(schema);
  // A union takes the text itself if it can.
  const asText = input.type === undefined && schema.safeParse(text);
  return asText && asText.success ? asText : schema.safeParse(typed(input, text));
}

function typed({ type, items }: z.core.JSONSchema.JSONSchema, text: string): unknown {
  if (type === 'string') return text;
  if (type === 'boolean') return parseBoolean(text) ?? text;
  if (type === 'array' && !text.trim().startsWith('[')) {
    const parts = text.trim() ? text.split(',') : [];
    return parts.map((part) => typed((items ?? {}) as z.core.JSONSchema.JSONSchema, part.trim()));
  }
  try {
    return JSON.parse(text) as unknown;
  } catch {
    // The schema says better what is wrong with it.
    return text;
  }
}

/** The first fault of a value, which is never quoted itself. */
export function faultOf({ issues: [issue] }: z.ZodError): string {
  return [issue?.path.join('.'), issue?.message].filter(Boolean).join(': ');
}

/** Throws if one is missing or wrong. */
export function readFlags(flags: FlagSchemas, { given, env }: FlagSource, secretName: RegExp): FlagValues {
  const secrets: string[] = [];
  const values = Object.entries(flags).map(([flag, schema]) => {
    // A Secret that was made from a file often ends in a line break.
    const text = given?.[flag] ?? (env?.[variableOf(flag)]?.replace(/\r?\n$/, '') || undefined);
    const { data, error } = parseFlag(schema, text);
    if (error)
      throw new Error(
        `--${flag} or ${variableOf(flag)}: ${text === undefined ? 'one must be set' : faultOf(error)}`,
      );
    secrets.push(...secretsIn({ flag, text, data }, secretName));
    return [flag, data] as const;
  });
  return { values: Object.fromEntries(values), secrets };
}

/** The passwords in a URL, or else the whole text of a flag whose name matches `secretName`. */
export function secretsIn(
  { flag, text = '', data }: { readonly flag: string; readonly text?: string; readonly data: unknown },
  secretName: RegExp,
): string[] {
  const passwords = passwordsIn(text);
  if (passwords.length > 0) return passwords;
  return text && !['boolean', 'number'].includes(typeof data) && secretName.test(flag) ? [text] : [];
}

/** The passwords in a URL, each as it is written and as it is meant. The URL need not be valid. */
export function passwordsIn(text: string): string[] {
  const written = [/:\/\/[^:/]*:([^]+)@/.exec(text)?.[1], /[?&;]\w*password=([^&]+)/i.exec(text)?.[1]];
  // In a valid URL, an "@" may as well be in the path or the query.
  if (URL.canParse(text) && new URL(text).host) written[0] = new URL(text).password;
  return written.flatMap((each) => (each ? [each, unescape(each)] : []));
}
