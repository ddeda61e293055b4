// The drift that the check introduces.
import { allow, type Api } from '../../src/control-plane/fixtures.js';
import { isSecret } from '../../src/kube/groups.js';
import type { StoredObject } from '../../src/kube/kind.js';
import { leavesOf, pointerTo, valueAt, type FieldPath } from '../field-path.js';

const maxTries = 30;

/** One edit by hand, as a JSON Patch. */
export interface HandEdit {
  /** Such as `changed spec.ports.0.port`. */
  readonly what: string;
  readonly patch: readonly object[];
}

/** The fields of `live` that the operator set: those it `sent`, or else those that differ from `original`. */
export function fieldsSet(live: StoredObject, source: { sent: object } | { original: object }): FieldPath[] {
  const known = new Set(
    leavesOf('sent' in source ? asStored(source.sent) : source.original).map((leaf) =>
      JSON.stringify('sent' in source ? leaf[0] : leaf),
    ),
  );
  return leavesOf(live)
    .filter((leaf) =>
      'sent' in source ? known.has(JSON.stringify(leaf[0])) : !known.has(JSON.stringify(leaf)),
    )
    .map(([path]) => path)
    .filter((path) => {
      const [top, second] = path;
      const last = String(path.at(-1));
      if (top === 'metadata' && second !== 'labels' && second !== 'annotations') return false;
      if (top === 'apiVersion' || top === 'kind' || top === 'status') return false;
      // Changes to these are irreversible, so no operator could correct them.
      if (top === 'immutable' || (live.kind === 'PersistentVolumeClaim' && second === 'resources'))
        return false;
      return !last.startsWith('opkit.dev/');
    });
}

function asStored({ stringData, ...sent }: { stringData?: object; data?: object }): object {
  return { ...sent, data: { ...sent.data, ...stringData } };
}

/** A test for the fields by which the items of `live`'s lists are told apart. */
function keyTest(live: StoredObject): (field: FieldPath) => boolean {
  const names = (value: unknown): string[] =>
    Object.entries(typeof value === 'object' && value ? value : {}).flatMap(([key, inner]) => [
      ...(key.startsWith('k:') ? Object.keys(JSON.parse(key.slice(2)) as object) : []),
      ...names(inner),
    ]);
  // A list that the server takes as a whole has no keys on record, but controllers still go by `name`.
  const keys = new Set<unknown>([...names(live.metadata.managedFields), 'name']);
  return (field) => typeof field.at(-2) === 'number' && keys.has(field.at(-1));
}

/** Changes, in one write, as many of `fields` as the server lets be changed, but no key. Gives how many. */
export async function changeValues(
  plane: Api,
  path: string,
  live: StoredObject,
  fields: readonly FieldPath[],
): Promise<number> {
  const patch: object[] = [];
  const isKey = keyTest(live);
  // In a list of plain values, each may be its own key.
  const values = fields.filter((field) => !isKey(field) && typeof field.at(-1) !== 'number');
  const stride = Math.ceil(values.length / maxTries);
  for (const field of values.filter((_, index) => index % stride === 0)) {
    const step = changeOf(live, field);
    if (await tryPatch(plane, `${path}?dryRun=All`, [...patch, step])) patch.push(step);
  }
  if (patch.length > 0) await plane.request('PATCH', path, patch);
  return patch.length;
}

/** Says whether the server took it. An immutable field, an enum or a webhook may refuse it. */
export async function tryPatch(plane: Api, path: string, patch: readonly object[]): Promise<boolean> {
  return !!(await plane.request('PATCH', path, patch).catch(allow(400, 403, 422, 500)));
}

/**
 * Where fields exclude each other: the place, with `*` for a list's index, and two fields that may stand there.
 * The second takes the place of the first, and the first that of any other.
 */
const exclusive: [place: RegExp, first: [string, unknown], second: [string, unknown]][] = [
  [
    /\.env\.\*\.value(From)?$/,
    ['value', 'drifted'],
    ['valueFrom', { fieldRef: { fieldPath: 'metadata.name' } }],
  ],
  [
    /(Probe|\.postStart|\.preStop)\.(exec|httpGet|tcpSocket|grpc|sleep)$/,
    ['exec', { command: ['drifted'] }],
    ['httpGet', { port: 1 }],
  ],
  [/\.volumes\.\*\.(?!name$)\w+$/, ['emptyDir', {}], ['configMap', { name: 'drifted' }]],
  [/^spec\.(minAvailable|maxUnavailable)$/, ['minAvailable', 1], ['maxUnavailable', 1]],
];

/** Changing one of these makes the server add fields that the first value does not allow. */
const modes = new Map([
  ['spec.strategy.type="Recreate"', 'RollingUpdate'],
  ['spec.type="ClusterIP"', 'NodePort'],
]);

/**
 * The edits that an apply alone does not undo, as the server keeps what they add: those that change the key of a
 * list's item, and those that swap one of several exclusive fields. It gives one of each sort for each place.
 */
export function handEdits(live: StoredObject, fields: readonly FieldPath[]): HandEdit[] {
  const edits = new Map<string, HandEdit>();
  const placeOf = (field: FieldPath): string =>
    field.map((key) => (typeof key === 'number' ? '*' : key)).join('.');
  for (const field of fields.filter(keyTest(live)))
    edits.set(placeOf(field), { what: `changed ${field.join('.')}`, patch: [changeOf(live, field)] });

  // What holds these fields. An `emptyDir` may have no field of its own, so it is found by its volume's name.
  const holders = fields.flatMap((field) => [
    ...field.map((_, end) => field.slice(0, end + 1)),
    [...field.slice(0, -1), 'emptyDir'],
  ]);
  for (const field of holders.filter((each) => valueAt(live, each) !== undefined)) {
    const mode = modes.get(`${placeOf(field)}=${JSON.stringify(valueAt(live, field))}`);
    if (mode) {
      const patch = [{ op: 'replace', path: pointerTo(field), value: mode }];
      edits.set(placeOf(field), { what: `changed ${field.join('.')} to ${mode}`, patch });
    }
    const [, first, second] = exclusive.find(([place]) => place.test(placeOf(field))) ?? [];
    if (!first || !second) continue;
    const [name, value] = field.at(-1) === first[0] ? second : first;
    const patch = [
      { op: 'remove', path: pointerTo(field) },
      { op: 'add', path: pointerTo([...field.slice(0, -1), name]), value },
    ];
    edits.set(placeOf(field), { what: `swapped ${field.join('.')} for ${name}`, patch });
  }
  return [...edits.values()];
}

function changeOf(live: StoredObject, field: FieldPath): object {
  const value = isSecret(live) && field[0] === 'data' ? btoa('drifted') : otherThan(valueAt(live, field));
  return { op: 'replace', path: pointerTo(field), value };
}

function otherThan(value: unknown): unknown {
  if (typeof value === 'number') return value + 1;
  if (typeof value !== 'string') return !value;
  // A quantity, a duration or a version stays one.
  return /^\d/.test(value) ? `1${value}` : `${value}x`;
}
