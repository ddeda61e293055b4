// From objects as written to their places in the API.
import { isApiError } from '../client/errors.js';
import { isCrd, type Typed } from '../kube/groups.js';
import { describeObject, externalKind, type Kind } from '../kube/kind.js';
import { ManifestError, placeOf } from '../manifests/errors.js';
import { ManifestEntry, repeats } from '../manifests/objects.js';
import { dig } from '../util/json.js';
import type { Run, Subject, Target } from './run.js';

export interface Resolved {
  readonly targets: Target[];
  /** Objects of kinds that are not served. `error` is set when the server could not say. */
  readonly unknown: (Subject & { readonly error?: unknown })[];
}

/** The kinds that a CRD serves. Nothing for any other object, or for a CRD too malformed to say. */
export function kindsDefinedBy(object: Typed): Kind[] {
  if (!isCrd(object)) return [];
  const text = (...path: string[]): string => String(dig(object, 'spec', ...path));
  const versions = dig(object, 'spec', 'versions');
  return (Array.isArray(versions) ? versions : [])
    .filter((version) => dig(version, 'served'))
    .map((version) =>
      externalKind({
        group: text('group'),
        version: String(dig(version, 'name')),
        kind: text('names', 'kind'),
        plural: text('names', 'plural'),
        scope: text('scope') === 'Cluster' ? 'Cluster' : 'Namespaced',
      }),
    );
}

/** Finds each object's kind and namespace, and makes the checks that need them. It only reads. */
export async function resolve(run: Run, entries: readonly ManifestEntry[]): Promise<Resolved> {
  const defined = entries.flatMap(({ object }) => kindsDefinedBy(object));
  const lookUp = async ({ object }: ManifestEntry): Promise<{ kind?: Kind; error?: unknown }> => {
    const own = defined.find(
      ({ apiVersion, kind }) => apiVersion === object.apiVersion && kind === object.kind,
    );
    try {
      return { kind: own ?? (await run.kindOf(object)) };
    } catch (error) {
      // No connection or no login fails everything alike, and is said once.
      if (!isApiError(error) || error.reason === 'Unauthorized') throw error;
      return { error: `the API ${object.apiVersion} is not available: ${error.message}` };
    }
  };
  const found = await Promise.all(entries.map(lookUp));

  const resolved: Resolved = { targets: [], unknown: [] };
  const problems: string[] = [];
  const placed = entries.map((entry, index) => {
    const { kind, error } = found[index] ?? {};
    const { file, line } = entry;
    if (!kind) {
      resolved.unknown.push({ file, line, object: entry.object, error });
      return entry;
    }
    const { namespace: written, ...metadata } = entry.object.metadata;
    const namespace = written || run.namespace;
    const object = { ...entry.object, metadata: kind.namespaced ? { ...metadata, namespace } : metadata };
    if (kind.namespaced && run.options.enforceNamespace && namespace !== run.namespace) {
      problems.push(
        `${placeOf(entry)}: ${describeObject(object)} is not in the namespace ${run.namespace}; leave out --namespace`,
      );
    }
    resolved.targets.push({ object, kind, file, line });
    return new ManifestEntry(object, file, line);
  });
  const all = [...problems, ...repeats(placed)];
  if (all.length > 0) throw new ManifestError(all);
  return resolved;
}
