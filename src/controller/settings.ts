import type { z } from 'zod';
import { connectionsOf, type Connection } from './connection.js';
import {
  checkFlagNames,
  flagText,
  readFlags,
  type FlagSchemas,
  type FlagSource,
  type FlagValues,
} from './flags.js';

/** Flags of the operator, for the `uses` of a controller or a webhook. Its handle holds their values. */
export interface Settings<Values = unknown, Inputs = Record<string, unknown>> {
  readonly flags: FlagSchemas;
  /** For type inference only, and never set. */
  readonly types?: { readonly values: Values; readonly inputs: Inputs };
  /** @internal Set by `configured`. */
  readonly read?: FlagValues;
}

/**
 * What the flags of all that is in a `uses` take: a union, with a member for each that has flags. The last `infer`
 * keeps this name, which the package does not export, out of users' declaration files.
 */
export type InputsIn<U> = {
  [Name in keyof U]: U[Name] extends {
    readonly flags: unknown;
    readonly types?: { readonly inputs: infer I };
  }
    ? I
    : never;
}[keyof U] extends infer Each
  ? Each
  : never;

type NamesIn<Inputs> = Inputs extends unknown ? keyof Inputs : never;
type InputAt<Inputs, Name> = Inputs extends unknown ? Inputs[Name & keyof Inputs] : never;

/** A value for any of the flags in `Inputs`. */
export type SettingValues<Inputs = Record<string, unknown>, Also = never> = {
  readonly [Name in NamesIn<Inputs>]?: InputAt<Inputs, Name> | Also;
};

/** A flag is also read from its variable, and the system sets these. */
const systemName = /^(home|hostname|lang|path|pwd|shell|term|user|node-(env|options|path|version))$/;
/** Unlike a connection's, a setting with "secret" or "key" in its name mostly holds a name. */
export const secretName = /(password|token|(api|access|private|secret)-key|client-secret)$/;

/** Declares flags of the operator. `default-image` is `--default-image`, or else the variable `DEFAULT_IMAGE`. */
export function defineSettings<F extends FlagSchemas>(
  flags: F,
): Settings<{ readonly [Name in keyof F]: z.output<F[Name]> }, { [Name in keyof F]: z.input<F[Name]> }> {
  checkFlagNames(flags);
  const taken = Object.keys(flags).find((name) => systemName.test(name));
  if (taken)
    throw new Error(`The flag "${taken}": the system sets the variable of that name; choose another`);
  return { flags };
}

export function isSettings(used: object): used is Settings {
  return 'flags' in used && !('open' in used);
}

/** A controller or a webhook. */
interface User {
  readonly definition: {
    readonly settings: Readonly<Record<string, Settings>>;
    readonly connections?: Readonly<Record<string, Connection>>;
  };
}

interface Users {
  readonly controllers: readonly User[];
  readonly webhooks?: readonly User[];
}

/** The flags of its settings, each once. */
export function settingsOf({ controllers, webhooks = [] }: Users): Map<string, z.ZodType> {
  const all = [...controllers, ...webhooks].flatMap(({ definition }) => Object.values(definition.settings));
  return new Map(all.flatMap(({ flags }) => Object.entries(flags)));
}

/** Those, and the flags of its connections. */
export function flagsOf(operator: Users): Map<string, z.ZodType> {
  const connections = [...connectionsOf(operator.controllers).keys()];
  return new Map([...connections.flatMap(({ flags }) => Object.entries(flags)), ...settingsOf(operator)]);
}

/** `values` as the command line would give them. Throws if `operator` has no such flag. */
export function asFlags(operator: Users, values: object = {}): Record<string, string> {
  const known = flagsOf(operator);
  const set = Object.entries(values).filter(([, value]) => value !== undefined);
  for (const [flag] of set) {
    if (!known.has(flag))
      throw new Error(`There is no setting "${flag}"; there are ${[...known.keys()].join(', ') || 'none'}`);
  }
  return Object.fromEntries(set.map(([flag, value]) => [flag, flagText(value)]));
}

/** A controller or a webhook with its settings read. Throws if one is missing or wrong. */
export function configured<T extends User>(user: T, source: FlagSource): T {
  const settings = Object.entries(user.definition.settings).map(
    ([name, each]) => [name, { ...each, read: readFlags(each.flags, source, secretName) }] as const,
  );
  if (settings.length === 0) return user;
  return { ...user, definition: { ...user.definition, settings: Object.fromEntries(settings) } };
}

/** The handles of the settings in a `uses`, by name. `onSecret` is told of what must not be shown. */
export function settingsHandles({ settings }: User['definition'], onSecret: (text: string) => void): object {
  const handles = Object.entries(settings).map(([name, { flags, read }]) => {
    const { values, secrets } = read ?? readFlags(flags, {}, secretName);
    for (const text of secrets) onSecret(text);
    return [name, Object.freeze(values)] as const;
  });
  return Object.fromEntries(handles);
}
