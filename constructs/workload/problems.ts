import { compareQuantities, isQuantity } from '../../src/kube/quantity.js';
import { LABEL_KEY, LABEL_VALUE } from '../../src/kube/selector.js';
import type { ContainerProps, Labels } from './workload.js';

/** Something wrong in a construct's props. The message reads on from the path, and holds no secret. */
export interface Problem {
  readonly path: string;
  readonly message: string;
}

/** A little under the 1 MiB that a ConfigMap holds. */
export const MAX_CONFIG_MAP_BYTES = 1_000_000;

/** A user's word, short enough for a message. */
export function quoted(text: string): string {
  return JSON.stringify(text.length > 80 ? `${text.slice(0, 80)}…` : text);
}

export function throwIfAny(what: string, problems: readonly Problem[]): void {
  if (problems.length === 0) return;
  throw new Error(`${what}: ${problems.map(({ path, message }) => `${path} ${message}`).join('. ')}`);
}

/** A problem for each item whose `field` an earlier one has too. */
export function repeats(path: string, field: string, values: readonly unknown[]): Problem[] {
  const seen = new Set<unknown>();
  return values.flatMap((value, index) => {
    if (typeof value !== 'string' || seen.size < seen.add(value).size) return [];
    return { path: `${path}[${index}]`, message: `repeats the ${field} ${quoted(value)}; give each its own` };
  });
}

export function labelProblems(path: string, labels: Labels = {}): Problem[] {
  const remedy = 'use up to 63 letters, digits, "-", "_" and ".", with a letter or digit at each end';
  return Object.entries(labels).flatMap(([key, value]) => {
    if (!LABEL_KEY.test(key)) return { path, message: `has the key ${quoted(key)}; ${remedy}` };
    return LABEL_VALUE.test(value)
      ? []
      : { path: `${path}.${key}`, message: `is ${quoted(value)}; ${remedy}` };
  });
}

export function resourceProblems(path: string, { resources }: ContainerProps): Problem[] {
  return Object.entries(resources?.requests ?? {}).flatMap(([name, request]) => {
    const limit = resources?.limits?.[name];
    if (!isQuantity(request) || !isQuantity(limit) || compareQuantities(request, limit) <= 0) return [];
    return { path: `${path}.requests.${name}`, message: `is ${request}; use at most its limit, ${limit}` };
  });
}
