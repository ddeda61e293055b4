import { DNS_SUBDOMAIN } from '../../kube/names.js';
import { dig } from '../../util/json.js';
import { internalsOf, type CustomKind } from '../define.js';
import { withDefaults } from './defaults.js';
import { judge, type Issue } from './validate.js';

export type { Issue };

/** A value as the API server would store it. The server would refuse it unless `issues` is empty. */
export interface Admitted<T> {
  readonly value: T;
  readonly issues: Issue[];
}

/**
 * Defaults and judges an object as the API server would, CEL aside. The input is never changed, and is
 * itself the result when it needs no default. Its status is defaulted but not judged: see `admitStatus`.
 *
 * Unknown fields are dropped. They are issues only if `strict`, because a stored object has them whenever
 * the cluster's CRD is newer than this code.
 */
export function admit<T extends object>(
  kind: CustomKind,
  object: T,
  { strict = false }: { readonly strict?: boolean } = {},
): Admitted<T> {
  const { body, status } = internalsOf(kind).schemas();
  const { value, issues } = judge(body, object, '', strict) as Admitted<T & { status?: unknown }>;
  const name = dig(object, 'metadata', 'name');
  if (typeof name === 'string' && name && !(name.length <= 253 && DNS_SUBDOMAIN.test(name))) {
    const rule = 'up to 253 lower-case letters, digits, "-" and ".", with a letter or digit at each end';
    issues.push({ path: 'metadata.name', message: `metadata.name is not valid; use ${rule}` });
  }
  const defaulted = withDefaults(status, value.status, 'status');
  return { value: defaulted === value.status ? value : { ...value, status: defaulted }, issues };
}

/** Defaults and judges a status before it is written. An unknown field is an issue, as it would be lost. */
export function admitStatus<T>(kind: CustomKind, status: T): Admitted<T> {
  return judge(internalsOf(kind).schemas().status, status, 'status', true) as Admitted<T>;
}
