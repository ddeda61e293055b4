import { randomUUID } from 'node:crypto';
import { parsed } from '../../controller/cause.js';
import type { Enqueue } from '../loop/role.js';

/** On the leader's Lease: a `Published`, as JSON. */
export const enqueuedAnnotation = 'opkit.dev/enqueued';

interface Published {
  /** Of the process that counts. */
  readonly id: string;
  /** The number of the latest request that was dropped to make room. */
  readonly dropped: number;
  readonly requests: readonly (readonly [number, Enqueue])[];
}

// With the longest names these take 50 KB of the 256 KB that annotations may have.
const maxRequests = 100;

/**
 * Carries a connection's `enqueue` from the leader to every shard. It goes by the leader's Lease, which the leader
 * writes and each shard reads anyway, so it takes no request and no right of its own.
 */
export class EnqueueLog {
  private readonly id = randomUUID();
  /** By their text, oldest first. */
  private readonly requests = new Map<string, [number, Enqueue]>();
  private count = 0;
  private dropped = 0;
  private read = { id: '', count: 0 };

  /** `resources` are the sharded ones. */
  constructor(private readonly resources: readonly string[]) {}

  /** For the leader's Lease. */
  get annotations(): Record<string, string> {
    const published: Published = {
      id: this.id,
      dropped: this.dropped,
      requests: [...this.requests.values()],
    };
    return this.count > 0 ? { [enqueuedAnnotation]: JSON.stringify(published) } : {};
  }

  add(request: Enqueue): void {
    const { resource, namespace = '', name = '' } = request;
    // No object has a longer name, and a Lease that is too large could not be renewed.
    if (!this.resources.includes(resource) || namespace.length > 63 || name.length > 253) return;
    const text = JSON.stringify(request);
    this.requests.delete(text);
    this.requests.set(text, [++this.count, request]);
    for (const [oldest, [number]] of this.requests) {
      if (this.requests.size <= maxRequests) break;
      this.requests.delete(oldest);
      this.dropped = number;
    }
  }

  /** What another replica has published since the last call. If some of that is lost, it asks for everything. */
  news(annotations: Readonly<Record<string, string>>): Enqueue[] {
    const published = parsed<Published>(annotations[enqueuedAnnotation]);
    if (!published || published.id === this.id) return [];
    const { id, dropped, requests } = published;
    if (!Array.isArray(published.requests)) return [];
    const seen = this.read.id === id ? this.read.count : 0;
    this.read = { id, count: Math.max(seen, ...requests.map(([number]) => number)) };
    if (dropped > seen) return this.resources.map((resource) => ({ resource }));
    return requests.filter(([number]) => number > seen).map(([, request]) => request);
  }
}
