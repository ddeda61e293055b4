import type { EnvVar } from 'kubernetes-types/core/v1.js';
import { passwordsIn, settingsOf, variableOf } from '../../src/controller/connection.js';
import type { Operator } from '../../src/controller/operator.js';

export type Settings = Readonly<Record<string, string | { readonly secret: string; readonly key: string }>>;

interface Props {
  readonly operator: Operator;
  readonly settings?: Settings;
  readonly env?: readonly EnvVar[];
}

/** The manager's variables: `env`, and one for each of the connections' settings. */
export function withSettings({ operator, settings = {}, env }: Props): readonly EnvVar[] | undefined {
  const schemas = new Map(settingsOf(operator.controllers));
  const variables = Object.entries(settings).map(([flag, value]): EnvVar => {
    const fail = (problem: string): never => {
      throw new Error(`OperatorChart: settings["${flag}"] ${problem}`);
    };
    const schema =
      schemas.get(flag) ??
      fail(`is no flag of a connection; there are ${[...schemas.keys()].join(', ') || 'none'}`);
    const name = variableOf(flag);
    if (typeof value !== 'string')
      return { name, valueFrom: { secretKeyRef: { name: value.secret, key: value.key } } };
    if (passwordsIn(value).length > 0)
      fail('holds a password, which would be written to dist/; use { secret, key }');
    const { error } = schema.safeParse(value);
    if (error) fail(`is refused: ${error.issues[0]?.message}`);
    // The kubelet expands $(NAME) in a variable, and takes $$ for $.
    return { name, value: value.replaceAll('$', '$$$$') };
  });
  return variables.length > 0 ? [...variables, ...(env ?? [])] : env;
}
