// kubectl's client-side apply.
import { collectionPath } from '../client/paths.js';
import { parse, stringify } from '../util/exact-json.js';
import { isRecord, type Json } from '../util/json.js';
import type { ApplyOptions } from './options.js';
import { pathOf, type Live, type Run, type Target } from './run.js';
import { writeQuery, type Written } from './server-side.js';
import { strategicType, strategyOf } from './strategies.js';
import { threeWayPatch } from './three-way.js';

export const lastApplied = 'kubectl.kubernetes.io/last-applied-configuration';

export async function applyClassic(
  run: Run<ApplyOptions>,
  target: Target,
  live: Live | undefined,
): Promise<Written> {
  const { metadata } = target.object;
  const annotations = { ...metadata.annotations };
  delete annotations[lastApplied];
  const wanted = { ...target.object, metadata: { ...metadata, annotations } };
  annotations[lastApplied] = `${goJson(wanted)}\n`;
  if (live) return { created: false, after: await patchFromLast(run, { ...target, object: wanted }, live) };
  const { body } = await run.send({
    method: 'POST',
    path: collectionPath(target.kind, metadata.namespace),
    query: writeQuery(run.options),
    body: stringify(withoutNulls(wanted)),
  });
  return { created: true, after: body };
}

/** In a patch null removes a field, so kubectl leaves it out of a new object too. */
function withoutNulls(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(withoutNulls);
  if (!isRecord(value)) return value;
  return Object.fromEntries(
    Object.entries(value).flatMap(([key, each]) => (each === null ? [] : [[key, withoutNulls(each)]])),
  );
}

/** Sets what `target` says, and removes what the last classic apply set and `target` leaves out. */
async function patchFromLast(run: Run<ApplyOptions>, target: Target, live: Live): Promise<Live> {
  const strategy = await strategyOf(run, target.kind);
  const patch = threeWayPatch({ last: lastOf(live), wanted: target.object, live }, strategy);
  if (Object.keys(patch).length === 0) return live;
  const { body } = await run.send({
    method: 'PATCH',
    path: pathOf(target),
    query: writeQuery(run.options),
    contentType: strategy ? strategicType : 'application/merge-patch+json',
    body: stringify(patch),
  });
  return body;
}

function lastOf({ metadata }: Live): Json {
  try {
    const last = parse(metadata.annotations?.[lastApplied] || '{}');
    if (isRecord(last)) return last;
  } catch {
    // The parser's message would quote the annotation, which may hold a secret.
  }
  throw new Error(`its annotation ${lastApplied} is not a JSON object; remove the annotation`);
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
