import { allow, type Api } from '../../src/control-plane/fixtures.js';
import { isSecret } from '../../src/kube/groups.js';
import type { StoredObject } from '../../src/kube/kind.js';
import { leavesOf, type FieldPath } from './state.js';

const maxTries = 30;

/** The fields of `live` that the operator set: those it `sent`, or else those that differ from `original`. */
export function fieldsSet(live: StoredObject, source: { sent: object } | { original: object }): FieldPath[] {
  const known = new Set(
    leavesOf('sent' in source ? asStored(source.sent) : source.original).map((leaf) =>
      JSON.stringify('sent' in source ? leaf[0] : leaf),
    ),
  );
  // Changing the key of a list's item makes an item of someone else's, which an apply rightly leaves alone.
  // A list that the server takes as a whole has no keys on record, but controllers still go by `name`.
  const keys = leafKeys(live.metadata.managedFields ?? []).add('name');
  return leavesOf(live)
    .filter((leaf) =>
      'sent' in source ? known.has(JSON.stringify(leaf[0])) : !known.has(JSON.stringify(leaf)),
    )
    .map(([path]) => path)
    .filter((path) => {
      const [top, second] = path;
      const last = path.at(-1) ?? '';
      if (top === 'metadata' && second !== 'labels' && second !== 'annotations') return false;
      if (top === 'apiVersion' || top === 'kind' || top === 'status' || typeof last === 'number')
        return false;
      return !last.startsWith('opkit.dev/') && !(typeof path.at(-2) === 'number' && keys.has(last));
    });
}

function asStored({ stringData, ...sent }: { stringData?: object; data?: object }): object {
  return { ...sent, data: { ...sent.data, ...stringData } };
}

function leafKeys(managedFields: unknown): Set<string> {
  const names = (value: unknown): string[] =>
    Object.entries(typeof value === 'object' && value ? value : {}).flatMap(([key, inner]) => [
      ...(key.startsWith('k:') ? Object.keys(JSON.parse(key.slice(2)) as object) : []),
      ...names(inner),
    ]);
  return new Set(names(managedFields));
}

/** Changes, in one write, as many of `fields` as the server lets be changed, and gives those. */
export async function tamper(
  plane: Api,
  path: string,
  live: StoredObject,
  fields: readonly FieldPath[],
): Promise<FieldPath[]> {
  const patch: object[] = [];
  const changed: FieldPath[] = [];
  const stride = Math.ceil(fields.length / maxTries);
  for (const field of fields.filter((_, index) => index % stride === 0)) {
    const now = field.reduce<unknown>((value, key) => (value as Record<string, unknown>)[key], live);
    const pointer = field
      .map((key) => `/${String(key).replaceAll('~', '~0').replaceAll('/', '~1')}`)
      .join('');
    const value = isSecret(live) && field[0] === 'data' ? btoa('drifted') : otherThan(now);
    const step = { op: 'replace', path: pointer, value };
    // An immutable field, an enum or a webhook may refuse it.
    if (
      await plane.request('PATCH', `${path}?dryRun=All`, [...patch, step]).catch(allow(400, 403, 422, 500))
    ) {
      patch.push(step);
      changed.push(field);
    }
  }
  if (patch.length > 0) await plane.request('PATCH', path, patch);
  return changed;
}

function otherThan(value: unknown): unknown {
  if (typeof value === 'number') return value + 1;
  if (typeof value !== 'string') return !value;
  // A quantity, a duration or a version stays one.
  return /^\d/.test(value) ? `1${value}` : `${value}x`;
}
