// kubectl's client-side apply.
import type { ManagedFieldsEntry } from 'kubernetes-types/meta/v1.js';
import { without } from '../converge/desired.js';
import type { Live } from '../kube/kind.js';
import { lastAppliedAnnotation } from '../kube/marks.js';
import { parse, stringify } from '../util/exact-json.js';
import { dig, isRecord, type Json } from '../util/json.js';
import { managerOf, type ApplyOptions } from './options.js';
import { type Run, type Target } from './run.js';
import { strategyOf } from './strategies.js';
import { threeWayPatch } from './three-way.js';

export async function applyClassic(
  run: Run<ApplyOptions>,
  target: Target,
  live: Live | undefined,
): Promise<Live> {
  const { metadata } = target.object;
  const annotations = { ...metadata.annotations };
  delete annotations[lastAppliedAnnotation];
  const wanted = { ...target.object, metadata: { ...metadata, annotations } };
  annotations[lastAppliedAnnotation] = `${goJson(wanted)}\n`;
  const { signal, dryRun } = run.options;
  const options = { fieldManager: managerOf(run.options), strict: true, dryRun, signal };
  const resource = run.resource(target.kind, metadata.namespace);
  // In a patch null removes a field, so kubectl leaves it out of a new object too.
  if (!live)
    return resource.create(
      without(wanted, (field) => field === null),
      options,
    );

  const strategy = await strategyOf(run, target.kind);
  const patch = threeWayPatch({ last: lastOf(live), wanted, live }, strategy);
  if (Object.keys(patch).length === 0) return live;
  // The patch holds only for the object that it was computed from.
  const { resourceVersion } = live.metadata;
  const guarded = { ...patch, metadata: { resourceVersion, ...(patch.metadata as Json | undefined) } };
  return resource.patch(metadata.name, strategy ? { strategic: guarded } : { merge: guarded }, options);
}

/** Whether an entry is that of a classic apply, kubectl's or ours. */
export function isClassic({ manager, operation, subresource, fieldsV1 }: ManagedFieldsEntry): boolean {
  if (operation !== 'Update' || subresource) return false;
  return (
    manager === 'kubectl-client-side-apply' ||
    manager === 'opkit-client-side-apply' ||
    dig(fieldsV1, 'f:metadata', 'f:annotations', `f:${lastAppliedAnnotation}`) !== undefined
  );
}

function lastOf({ metadata }: Live): Json {
  try {
    const last = parse(metadata.annotations?.[lastAppliedAnnotation] || '{}');
    if (isRecord(last)) return last;
  } catch {
    // The parser's message would quote the annotation, which may hold a secret.
  }
  throw new Error(`its annotation ${lastAppliedAnnotation} is not a JSON object; remove the annotation`);
}

/** The very bytes that kubectl writes, so that neither tool sees a change after the other. */
function goJson(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(goJson).join(',')}]`;
  if (isRecord(value)) {
    const keys = Object.keys(value).sort((a, b) => Buffer.compare(Buffer.from(a), Buffer.from(b)));
    return `{${keys.map((key) => `${goJson(key)}:${goJson(value[key])}`).join(',')}}`;
  }
  return stringify(value).replace(
    /[<>&\u2028\u2029]/g,
    (c) => `\\u${c.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}
