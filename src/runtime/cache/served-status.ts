// How the cluster stores the status of a kind whose CRD is not ours. Every account may read the OpenAPI documents.
import { LRUCache } from 'lru-cache';
import type { Client } from '../../client/client.js';
import type { Schema } from '../../kind/openapi.js';
import { withDefaults } from '../../kind/validate/defaults.js';
import { resourceName, type Kind } from '../../kube/kind.js';

export interface ServedStatus {
  readonly hasSubresource: boolean;
  /** What the API server makes of `status`: it prunes and defaults. */
  stored(status: object): unknown;
}

interface Document {
  readonly paths: object;
  readonly components: {
    readonly schemas: Record<string, Schema & { 'x-kubernetes-group-version-kind'?: { kind: string }[] }>;
  };
}

const freshMs = 60_000;
/** A new CRD takes a moment to appear in the documents. */
const unknownMs = 1000;

async function read(client: Client, kind: Kind): Promise<ServedStatus | undefined> {
  const { paths, components } = await client.request<Document>({
    path: `/openapi/v3/apis/${kind.apiVersion}`,
  });
  const root = Object.values(components.schemas).find(
    (each) => each['x-kubernetes-group-version-kind']?.[0]?.kind === kind.kind,
  );
  if (!root) return undefined;
  // The rest of the document is large, and is let go.
  const { properties: { status } = {}, 'x-kubernetes-preserve-unknown-fields': isOpen } = root;
  return {
    hasSubresource: Object.keys(paths).some((path) => path.endsWith(`/${kind.plural}/{name}/status`)),
    stored: (given) => (status ? withDefaults(status, given, '') : isOpen ? given : undefined),
  };
}

const caches = new WeakMap<Client, LRUCache<string, Promise<ServedStatus | undefined>>>();

/** Undefined if the cluster does not say. A write then finds out. */
export async function servedStatusOf(client: Client, kind: Kind): Promise<ServedStatus | undefined> {
  const known = caches.get(client) ?? new LRUCache({ max: 100, ttl: freshMs });
  caches.set(client, known);
  const key = `${kind.version} ${resourceName(kind)}`;
  const cached = known.get(key);
  if (cached) return cached;
  const reading = read(client, kind).catch(() => undefined);
  known.set(key, reading);
  if (!(await reading)) known.set(key, reading, { ttl: unknownMs });
  return reading;
}
