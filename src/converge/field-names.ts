// A hand edit takes a field from our manager, and `managedFields` then shows it as if the editor had added it. If the
// field stops being rendered before a pass has taken it back, only a record of our own says that it is ours to remove.
import { crc32 } from 'node:zlib';
import type { KubeObject } from '../kube/kind.js';
import { fieldsAt, fieldsOf, isApplyBy, pathsOf, valueAt, type FieldPath } from '../kube/managed-fields.js';
import { dig, isRecord } from '../util/json.js';
import { isUpdate, valueAtPath, type Comparison } from './fields.js';

// An object's annotations may take 256 KiB together, and this many take 11.
const maxNames = 2048;
/** A manifest does not say what a list is keyed by. Of the usual keys, an item's first counts. */
const listKeys = ['mountPath', 'devicePath', 'containerPort', 'port', 'ip', 'topologyKey', 'name'];

/** The CRC-32 of each field's path, in base64. It holds no value, apart from the keys of list items. */
export function fieldNamesOf({ apiVersion, kind, metadata, ...body }: KubeObject): string {
  const sums: number[] = [];
  const add = (value: unknown, sum: number | undefined): void => {
    if (sum === undefined || (value ?? null) === null || sums.length === maxNames) return;
    sums.push(sum);
    if (Array.isArray(value)) for (const item of value) add(item, sumOfItem(item, sum));
    else if (isRecord(value)) for (const name in value) add(value[name], crc32(`/${name}`, sum));
  };
  add({ metadata: { labels: metadata.labels, annotations: metadata.annotations }, ...body }, 0);
  const bytes = Buffer.alloc(4 * sums.length);
  Uint32Array.from(sums)
    .sort()
    .forEach((sum, index) => bytes.writeUInt32BE(sum, 4 * index));
  return bytes.toString('base64');
}

/** The fields among `names` that we drop now, and that an update has taken. One that another has applied stays. */
export function editedFields({ desired, live, entries, manager }: Comparison, names: unknown): FieldPath[] {
  const updates = entries.filter(isUpdate);
  if (typeof names !== 'string' || updates.length === 0) return [];
  const bytes = Buffer.from(names, 'base64');
  const sums = new Set<number | undefined>();
  for (let at = 0; at + 4 <= bytes.length; at += 4) sums.add(bytes.readUInt32BE(at));
  const claimed = entries.filter((entry) => !isUpdate(entry) && !isApplyBy(entry, manager));
  return updates
    .flatMap((entry) => pathsOf(fieldsOf(entry)))
    .filter(
      (path) =>
        valueAtPath(desired, path) === undefined &&
        sums.has(sumOfPath(live, path)) &&
        // Whoever sets `opkit.dev/keep` by hand means it, whatever was rendered.
        !path.at(-1)?.startsWith('f:opkit.dev/') &&
        !claimed.some((entry) => fieldsAt(fieldsOf(entry), path)),
    );
}

function sumOfItem(item: unknown, list: number): number | undefined {
  const key = listKeys.find((name) => /^(string|number)$/.test(typeof dig(item, name)));
  return key === undefined ? undefined : crc32(`[${dig(item, key) as string}]`, list);
}

function sumOfPath(value: unknown, [member, ...rest]: FieldPath, sum = 0): number | undefined {
  if (member === undefined) return sum;
  const inner = valueAt(value, member);
  const next = member.startsWith('f:') ? crc32(`/${member.slice(2)}`, sum) : sumOfItem(inner, sum);
  return next === undefined ? undefined : sumOfPath(inner, rest, next);
}
