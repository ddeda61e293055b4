// How a manager was started, from the arguments in its Pod.
import type { Container } from 'kubernetes-types/core/v1.js';

/** The values of one of the manager's flags. */
export function flagValues(containers: readonly Container[] = [], flag: string): string[] {
  const args = (containers.find(({ name }) => name === 'manager') ?? containers[0])?.args ?? [];
  return args.flatMap((arg, index) => {
    if (arg.startsWith(`--${flag}=`)) return arg.slice(flag.length + 3);
    const next = args[index + 1];
    return arg === `--${flag}` ? (next === undefined || next.startsWith('-') ? 'true' : next) : [];
  });
}

/** Those of `--namespace`, read as the manager reads them. */
export function namespacesIn(values: readonly string[]): string[] {
  return values.flatMap((value) => value.split(',').map((name) => name.trim()));
}

/** A boolean flag, which is `initial` unless it is given. */
export const isOn = (values: readonly string[], initial: boolean): boolean =>
  values.length > 0 ? /^[t1]/i.test(values.at(-1) ?? '') : initial;
