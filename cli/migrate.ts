import { createHash } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import type { APIResourceList } from 'kubernetes-types/meta/v1.js';
import pLimit from 'p-limit';
import type { Client } from '../src/client/client.js';
import { ignoring, isApiError } from '../src/client/errors.js';
import { retryOnConflict } from '../src/client/resource.js';
import { inVersion } from '../src/converge/hand-over.js';
import { CustomResourceDefinition } from '../src/kube/built-in.js';
import { describeObject, externalKind, type Kind, type Stored, type StoredObject } from '../src/kube/kind.js';
import { messageOf } from '../src/util/errors.js';

type Crd = Stored<typeof CustomResourceDefinition>;

export interface MigrateOptions {
  /** The server checks each write and stores none. */
  readonly dryRun?: boolean;
  readonly onProgress?: (done: number, total: number) => void;
}

export interface Migration {
  readonly storageVersion: string;
  /** The versions that left `storedVersions`. */
  readonly dropped: readonly string[];
  /** How many objects were written. */
  readonly written: number;
}

const concurrency = 8;
const maxListed = 20;
const fieldManager = 'opkit-migrate';

/**
 * Has the API server store every object of a CRD again, then trims `status.storedVersions`. The trim comes last
 * and each write before it changes no spec or status, so it can be stopped at any point and run again.
 */
export async function migrate(
  client: Client,
  name: string,
  options: MigrateOptions = {},
): Promise<Migration> {
  const crds = client.resource(CustomResourceDefinition);
  const crd = await crds.find(name);
  if (!crd) throw new Error(`The cluster has no CRD ${name}; name it as "kubectl get crds" does`);
  const { group, names, versions, scope } = crd.spec;
  const storageVersion = versions.find(({ storage }) => storage)?.name ?? '';
  const served = versions.filter((version) => version.served).map((version) => version.name);
  const version = served.includes(storageVersion) ? storageVersion : served[0];
  if (!version) throw new Error(`CRD ${name} serves no version, so its objects cannot be read; serve one`);
  const kind = externalKind({ group, version, ...names, scope: scope === 'Cluster' ? scope : 'Namespaced' });
  const dropped = (crd.status?.storedVersions ?? []).filter((stored) => stored !== storageVersion);
  await awaitStorageVersion(client, kind, storageVersion);

  // Names first: a list that waited for the writes could outlive its snapshot.
  const apiVersions = served.map((each) => `${group}/${each}`);
  const queue: Target[] = [];
  for await (const { items } of client.resource(kind).pages({ allNamespaces: true })) {
    for (const object of items) {
      const stale = managersOf(object, apiVersions) !== undefined;
      const { name, namespace } = object.metadata;
      if (stale || dropped.length > 0) queue.push({ name, namespace, stale });
    }
  }

  const failures: string[] = [];
  const limit = pLimit(concurrency);
  let done = 0;
  await limit.map(queue, async (target) => {
    try {
      await rewrite(client, kind, target, apiVersions, options.dryRun);
    } catch (error) {
      if (!isApiError(error)) {
        limit.clearQueue();
        throw error;
      }
      failures.push(`  ${describeObject({ kind: kind.kind, metadata: target })}: ${messageOf(error)}`);
    }
    options.onProgress?.(++done, queue.length);
  });
  if (failures.length > 0) {
    const summary = `${name}: ${failures.length} of ${queue.length} objects were refused, so storedVersions is unchanged; mend them and run again`;
    throw new Error([summary, ...failures.sort().slice(0, maxListed)].join('\n'));
  }

  if (dropped.length > 0 && !options.dryRun) await trim(client, crd, storageVersion);
  return { storageVersion, dropped, written: queue.length };
}

interface Target {
  readonly name: string;
  readonly namespace?: string;
  /** Whether its managedFields name a version that is no longer served. */
  readonly stale: boolean;
}

/**
 * The managedFields with the entries of versions that are not served moved to the object's; undefined if there is none
 * such. Once such a version has left the CRD, its entry makes every server-side apply fail.
 */
function managersOf(
  { apiVersion: current, metadata }: StoredObject,
  served: readonly string[],
): object[] | undefined {
  const { managedFields = [] } = metadata;
  const isStale = ({ apiVersion = '' }: { apiVersion?: string }): boolean => !served.includes(apiVersion);
  return managedFields.some(isStale) ? inVersion(managedFields, current, isStale) : undefined;
}

async function rewrite(
  client: Client,
  kind: Kind,
  { name, namespace, stale }: Target,
  served: readonly string[],
  dryRun?: boolean,
): Promise<void> {
  const resource = client.resource(kind, namespace);
  try {
    await retryOnConflict(async () => {
      const object = stale ? await resource.get(name) : undefined;
      const managedFields = object && managersOf(object, served);
      // An empty patch is enough: the server encodes the object anew, and stores it if the bytes differ.
      const metadata = managedFields && { managedFields, resourceVersion: object.metadata.resourceVersion };
      await resource.patch(name, { merge: { metadata } }, { dryRun, fieldManager });
    });
  } catch (error) {
    // A CRD that is being changed gives the same code, and that must not pass for a deleted object.
    if (!isApiError(error, 'NotFound') || error.status.details?.name !== name) throw error;
  }
}

/** Just after a CRD has changed, the server may still write the old version. Discovery says which it writes. */
async function awaitStorageVersion(client: Client, kind: Kind, version: string): Promise<void> {
  const hash = createHash('sha256')
    .update(`${kind.group}/${version}/${kind.kind}`)
    .digest()
    .toString('base64', 0, 8);
  for (let attempt = 0; attempt < 150; attempt++) {
    const list = await client
      .request<APIResourceList>({ path: `/apis/${kind.apiVersion}` })
      .catch(ignoring('NotFound'));
    const resource = list?.resources.find(({ name }) => name === kind.plural);
    if (resource && (resource.storageVersionHash ?? hash) === hash) return;
    await sleep(200);
  }
  throw new Error(`The API server does not store ${kind.kind} as ${version} yet; run again in a minute`);
}

function trim(client: Client, { metadata }: Crd, version: string): Promise<void> {
  const crds = client.resource(CustomResourceDefinition);
  return retryOnConflict(async () => {
    const latest = await crds.get(metadata.name);
    // Another version may have been the stored one for a while.
    if (latest.metadata.uid !== metadata.uid || latest.metadata.generation !== metadata.generation)
      throw new Error(`CRD ${metadata.name} changed meanwhile, so storedVersions is unchanged; run again`);
    await crds.updateStatus(
      { ...latest, status: { ...latest.status, storedVersions: [version] } },
      { fieldManager },
    );
  });
}
