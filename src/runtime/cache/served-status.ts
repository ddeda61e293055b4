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
  const { paths, components } = await client.request<Document>({ path: `/openapi/v3/apis/${kind.apiVersion}` });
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

export class ServedStatuses {
  private readonly known = new LRUCache<string, Promise<ServedStatus | undefined>>({ max: 100, ttl: freshMs });

  constructor(private readonly client: Client | undefined) {}

  /** Undefined if the cluster does not say. A write then finds out. */
  async of(kind: Kind): Promise<ServedStatus | undefined> {
    const key = `${kind.version} ${resourceName(kind)}`;
    const known = this.known.get(key);
    if (known || !this.client) return known;
    const reading = read(this.client, kind).catch(() => undefined);
    this.known.set(key, reading);
    if (!(await reading)) this.known.set(key, reading, { ttl: unknownMs });
    return reading;
  }
}
