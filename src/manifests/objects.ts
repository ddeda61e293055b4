// From documents to checked objects.
import { describeObject, splitApiVersion, type KubeObject } from '../kube/kind.js';
import type { Frozen } from '../util/frozen.js';
import { dig, isRecord, type Json } from '../util/json.js';
import type { ParsedDocument, Path } from './documents.js';
import { ManifestError, placeOf } from './errors.js';
import { limits } from './limits.js';

/** An object that was read and checked, and where it came from. */
export class ManifestEntry {
  /** @internal */
  constructor(
    /** Plain JSON, but that an integer which a number would round is a bigint. */
    readonly object: KubeObject & Record<string, unknown>,
    readonly file: string,
    readonly line?: number,
  ) {}
}

type Complain = (path: Path, problem: string) => void;

/** The objects in a document, with Lists opened. What is wrong goes to `problems`. */
export function entriesOf(document: ParsedDocument, file: string, problems: string[]): ManifestEntry[] {
  function open(value: unknown, at: Path): ManifestEntry[] {
    const complain: Complain = (path, problem) => {
      const found = `${placeOf({ file, line: document.lineOf([...at, ...path]) })}: ${problem}`;
      if (problems.length >= limits.problems) throw new ManifestError([found]);
      problems.push(found);
    };
    if (!isRecord(value)) {
      const found = Array.isArray(value) ? 'a list; separate objects with "---"' : 'a single value';
      complain([], `expected an object with apiVersion and kind, but found ${found}`);
      return [];
    }
    const { apiVersion, kind, items } = value;
    if (typeof kind === 'string' && kind.endsWith('List') && (kind === 'List' || items !== undefined)) {
      if (dig(value, 'metadata', 'continue'))
        complain(['metadata', 'continue'], `this ${kind} is one page of a longer list; save the whole list`);
      if (Array.isArray(items)) {
        // The server leaves the type out of the items of a typed list.
        const type = kind === 'List' ? {} : { apiVersion, kind: kind.slice(0, -'List'.length) };
        return items.flatMap((item: unknown, index) =>
          open(isRecord(item) ? { ...type, ...item } : item, [...at, 'items', index]),
        );
      }
      if (items !== null) complain(['items'], `the items of a ${kind} must be a list`);
      return [];
    }
    const before = problems.length;
    check(value, complain);
    if (problems.length > before) return [];
    return [new ManifestEntry(value as ManifestEntry['object'], file, document.lineOf(at))];
  }
  return open(document.value, []);
}

function check(object: Json, complain: Complain): void {
  if (object.kind === 'Kustomization' && String(object.apiVersion).startsWith('kustomize.config.k8s.io/')) {
    return complain([], 'this is a kustomization; apply the output of "kustomize build" instead');
  }
  const notText = (path: string[]): void => complain(path, `${path.join('.')} must be text; quote it`);
  for (const path of [['apiVersion'], ['kind'], ['metadata', 'name'], ['metadata', 'namespace']]) {
    const value = dig(object, ...path) ?? '';
    if (typeof value !== 'string') notText(path);
    else if (path.length > 1 && /^\.\.?$|[/%]/.test(value)) {
      complain(path, `${path.join('.')} is "${value}"; it may not be "." or "..", or hold "/" or "%"`);
    } else if (!value && path[1] !== 'namespace') {
      const generated = path.length > 1 && dig(object, 'metadata', 'generateName');
      complain(path, `${path.join('.')} is missing${generated ? '; generateName cannot be applied' : ''}`);
    }
  }
  const maps = [
    ['metadata', 'labels'],
    ['metadata', 'annotations'],
  ];
  if (object.apiVersion === 'v1' && object.kind === 'Secret') maps.push(['data'], ['stringData']);
  if (object.apiVersion === 'v1' && object.kind === 'ConfigMap') maps.push(['data']);
  for (const path of maps) {
    const map = dig(object, ...path) ?? {};
    if (!isRecord(map)) complain(path, `${path.join('.')} must be a map`);
    else for (const key in map) if (typeof (map[key] ?? '') !== 'string') notText([...path, key]);
  }
}

/** The same for every version of one object, and different for any other. */
export function identityOf({ apiVersion, kind, metadata }: Frozen<KubeObject>): string {
  return [splitApiVersion(apiVersion).group, kind, metadata.namespace ?? '', metadata.name].join('/');
}

/** A problem for each object that was given before. */
export function repeats(entries: readonly ManifestEntry[]): string[] {
  const seen = new Map<string, ManifestEntry>();
  return entries.flatMap((entry) => {
    const identity = identityOf(entry.object);
    const first = seen.get(identity);
    if (!first) seen.set(identity, entry);
    return first
      ? [`${placeOf(entry)}: ${describeObject(entry.object)} is also given at ${placeOf(first)}; remove one`]
      : [];
  });
}
