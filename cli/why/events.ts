import { causeAnnotation, parsed, type Cause } from '../../src/controller/cause.js';
import { Event } from '../../src/kube/built-in.js';
import { nameOf, type Live, type Stored } from '../../src/kube/kind.js';
import type { Reader } from './reader.js';
import type { Warning } from './report.js';

/** Each namespace's Warning Events, by the UID of their object. */
const indexes = new WeakMap<object, Map<string | undefined, Stored<typeof Event>[]>>();

/** The Warning Events of this very object, and not of an earlier one of its name. Oldest first. */
export async function warningsOf(reader: Reader, live: Live): Promise<Warning[]> {
  // Those of a cluster-scoped object are in "default".
  const events = await reader.list(Event, live.metadata.namespace ?? 'default', {
    fieldSelector: 'type=Warning',
  });
  if (!events) return [];
  let index = indexes.get(events);
  if (!index) {
    indexes.set(events, (index = new Map<string | undefined, typeof events>()));
    for (const event of events) {
      const { uid } = event.involvedObject;
      index
        .set(uid, index.get(uid) ?? [])
        .get(uid)
        ?.push(event);
    }
  }
  return (index.get(live.metadata.uid) ?? [])
    .map(({ reason = '', message = '', count, series, lastTimestamp, eventTime, metadata }) => ({
      object: nameOf(live),
      reason,
      message: withoutOutput(message),
      cause: parsed<Cause>(metadata.annotations?.[causeAnnotation]),
      count: series?.count ?? count ?? 1,
      last: series?.lastObservedTime ?? lastTimestamp ?? eventTime ?? metadata.creationTimestamp ?? '',
    }))
    .sort(byTime);
}

export function byTime(a: Warning, b: Warning): number {
  return Date.parse(a.last) - Date.parse(b.last);
}

// What the kubelet itself says of a probe. Anything else is what a program has printed.
const probeResult =
  /^(HTTP probe failed with statuscode: \d+|(Get "[^"]*": )?(dial tcp|context deadline)[^"\n]*)$/;

/** The kubelet quotes what probes and hooks print, and a variable that the runtime refuses. Any may hold a Secret. */
export function withoutOutput(message: string): string {
  const [, head, tail = ''] =
    /^(\w+ probe (?:failed|warning|errored[^:]*):|\w+ lifecycle hook\b|.*?\binvalid environment variable\b)(.*)$/s.exec(
      message,
    ) ?? [];
  return !head || !tail.trim() || probeResult.test(tail.trim()) ? message : `${head} [output withheld]`;
}
