import { randomBytes } from 'node:crypto';
import { hostname } from 'node:os';
import { isApiError } from '../../client/errors.js';
import { Resource } from '../../client/resource.js';
import type { Transport } from '../../client/transport.js';
import { causeAnnotation, type Cause } from '../../controller/cause.js';
import type { Log } from '../../controller/define.js';
import { timestamp } from '../../controller/status.js';
import { Event } from '../../kube/built-in.js';
import type { Input, Live } from '../../kube/kind.js';
import { fitMessage } from '../../kube/refusal.js';
import { messageOf } from '../../util/errors.js';

interface Series {
  readonly event: Input<typeof Event> & { count: number };
  sent: number;
  queued: boolean;
}

/** One object's recent Events, and its allowance of writes. */
interface Subject {
  readonly series: Map<string, Series>;
  tokens: number;
  at: number;
}

const maxSubjects = 4096;
const maxSeries = 16;
const maxQueued = 1000;
const burst = 25;
const refillMs = 5 * 60_000;

/** Writes Events in the background, one at a time. They are best effort: past the limits they are dropped. */
export class EventRecorder {
  private readonly subjects = new Map<string, Subject>();
  private queued = 0;
  private tail: Promise<void> = Promise.resolve();

  constructor(
    private readonly transport: Transport,
    private readonly component: string,
    private readonly log: Log,
  ) {}

  record(object: Live, type: string, reason: string, text: string, cause?: Cause): void {
    const { name, namespace, uid } = object.metadata;
    const message = fitMessage(text, 1024);
    const subject = recall(this.subjects, uid, maxSubjects, () => ({
      series: new Map(),
      tokens: burst,
      at: performance.now(),
    }));
    const series = recall(subject.series, `${type} ${reason} ${message}`, maxSeries, () => ({
      sent: 0,
      queued: false,
      event: {
        metadata: {
          name: `${
            name
              .slice(0, 200)
              .replace(/[^a-z0-9]+/g, '-')
              .replace(/^-|-$/g, '') || 'event'
          }.${randomBytes(8).toString('hex')}`,
          namespace: namespace ?? 'default',
          annotations: cause && { [causeAnnotation]: JSON.stringify(cause) },
        },
        involvedObject: { apiVersion: object.apiVersion, kind: object.kind, name, namespace, uid },
        type,
        reason,
        message,
        count: 0,
        firstTimestamp: timestamp(),
        source: { component: this.component },
        reportingComponent: this.component,
        reportingInstance: hostname(),
      },
    }));
    series.event.count++;
    series.event.lastTimestamp = timestamp();

    const now = performance.now();
    subject.tokens = Math.min(burst, subject.tokens + (now - subject.at) / refillMs);
    subject.at = now;
    if (series.queued || subject.tokens < 1 || this.queued >= maxQueued) return;
    subject.tokens--;
    series.queued = true;
    this.queued++;
    this.tail = this.tail
      .then(() => this.send(series))
      .catch((error) => this.log.warn({ reason, error: messageOf(error) }, 'Cannot record an Event'))
      .finally(() => this.queued--);
  }

  /** For an object that is gone. */
  forget(uid: string): void {
    this.subjects.delete(uid);
  }

  /** Resolves when what has been recorded is written. */
  flushed(): Promise<void> {
    return this.tail;
  }

  private async send(series: Series): Promise<void> {
    series.queued = false;
    const { metadata, count, lastTimestamp } = series.event;
    const events = new Resource(this.transport, Event, metadata.namespace ?? '', this.component);
    // Counted first, since a create whose answer was lost may have happened.
    if (series.sent++ > 0) {
      try {
        await events.patch(metadata.name ?? '', { merge: { count, lastTimestamp } });
        return;
      } catch (error) {
        // The server drops an Event after an hour.
        if (!isApiError(error, 'NotFound')) throw error;
      }
    }
    await events.create(series.event);
  }
}

/** Gets or makes an entry, and past `limit` forgets the one that was used longest ago. */
function recall<V>(map: Map<string, V>, key: string, limit: number, make: () => NoInfer<V>): V {
  const value = map.get(key) ?? make();
  map.delete(key);
  map.set(key, value);
  if (map.size > limit) map.delete(map.keys().next().value as string);
  return value;
}
