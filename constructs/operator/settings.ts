import type { EnvVar } from 'kubernetes-types/core/v1.js';
import { faultOf, flagText, parseFlag, secretsIn, variableOf } from '../../src/controller/flags.js';
import type { Operator } from '../../src/controller/operator.js';
import { flagsOf, secretName } from '../../src/controller/settings.js';
import { isRecord } from '../../src/util/json.js';

/** A key of a Secret in the operator's namespace. */
export interface FromSecret {
  readonly secret: string;
  readonly key: string;
}

const isFromSecret = (value: unknown): value is FromSecret =>
  isRecord(value) && Object.keys(value).sort().join() === 'key,secret';

/** What passes `settings` to the manager. Variables do, as only they can come from a Secret or from OLM's Subscription. */
export function passSettings(operator: Operator, settings: object = {}): { args: string[]; env: EnvVar[] } {
  const schemas = flagsOf(operator);
  const args: string[] = [];
  const env: EnvVar[] = [];
  for (const [flag, value] of Object.entries(settings) as [string, unknown][]) {
    const fail = (problem: string): never => {
      throw new Error(`OperatorChart: settings["${flag}"] ${problem}`);
    };
    const schema =
      schemas.get(flag) ??
      fail(`is no flag of the operator; there are ${[...schemas.keys()].join(', ') || 'none'}`);
    if (value === undefined) continue;
    const name = variableOf(flag);
    if (isFromSecret(value)) {
      env.push({ name, valueFrom: { secretKeyRef: { name: value.secret, key: value.key } } });
      continue;
    }
    const text = flagText(value);
    const { data, error } = parseFlag(schema, text);
    if (secretsIn({ flag, text, data }, secretName).length > 0)
      fail('holds a password, which would be written to dist/; use { secret, key }');
    if (error) fail(`is refused: ${faultOf(error)}`);
    // An empty variable counts as unset.
    if (text === '') args.push(`--${flag}=`);
    // The kubelet expands $(NAME) in a variable, and takes $$ for $.
    else env.push({ name, value: text.replaceAll('$', '$$$$') });
  }
  return { args, env };
}
