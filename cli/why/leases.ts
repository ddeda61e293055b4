// Which replica of an operator holds the Lease that it needs to work on a resource.
import { ControllerRing, ringLabel, shardLabel } from '../../src/controller/ring.js';
import { Lease } from '../../src/kube/built-in.js';
import type { Stored } from '../../src/kube/kind.js';
import { dig } from '../../src/util/json.js';
import { wait } from '../../src/util/wait.js';
import { flagValues } from './flags.js';
import type { Installation } from './installation.js';
import { Reader } from './reader.js';
import { hasStaleStatus } from './status.js';
import type { Branch } from './tree.js';

export interface LeaseStatus {
  /** The operator has a Lease at all, held or not. */
  readonly exists: boolean;
  readonly held?: { readonly lease: string; readonly host: string };
  /** The replica to which the resource is assigned. */
  readonly shard?: string;
  /** The label that the sharder has yet to give it. */
  readonly lacksLabel?: string;
}

// A holder renews every two seconds.
const renewalMs = 3000;

/**
 * Undefined if the Leases cannot be read. `running` names the Pods that run, if that is known: a Lease outlasts its
 * holder by some seconds.
 */
export async function leaseStatusOf(
  reader: Reader,
  { name, namespace, deployment }: Installation,
  root: Branch,
  running: readonly string[] | undefined,
): Promise<LeaseStatus | undefined> {
  const all = await reader.list(Lease, namespace);
  if (!all) return undefined;
  const ringOf = ({ metadata }: Stored<typeof Lease>): string | undefined => metadata.labels?.[ringLabel];
  // Shards' Leases may be left from a time when it was sharded, so they tell only where its flags cannot.
  const ring = deployment
    ? flagValues(deployment.spec?.template.spec?.containers, 'shard-ring').at(-1)
    : all.map(ringOf).find((each) => each === name);
  const label = shardLabel(ring ?? '');
  const shard = ring && root.live.metadata.labels?.[label];
  const lacksLabel = ring && !shard && (await isSharded(reader, ring, root)) ? label : undefined;

  // A Pod's name is cut short before its random ending.
  const stem = `${deployment?.metadata.name ?? `${name}-controller-manager`}-`.slice(0, 58);
  const isReplicas = (lease: Stored<typeof Lease>): boolean => hostOf(lease).startsWith(stem);
  const own = all.filter((lease) =>
    shard || lacksLabel
      ? ringOf(lease) === ring && (!shard || lease.metadata.name === shard)
      : !ringOf(lease) && (isReplicas(lease) || lease.metadata.name.startsWith(`${name}-leader`)),
  );
  const claimed = own
    // The sharder takes the Lease of a shard that has died.
    .filter((lease) => (ringOf(lease) ? lease.spec?.holderIdentity === lease.metadata.name : hostOf(lease)))
    .filter((lease) => !running || !isReplicas(lease) || running.includes(hostOf(lease)));
  const held = await stillHeld(reader, claimed);
  const lease = held.find(isReplicas) ?? held[0];
  return {
    exists: own.length > 0,
    held: lease && { lease: lease.metadata.name, host: hostOf(lease) },
    shard,
    lacksLabel,
  };
}

/** The leader works on the kinds that are not in the ring. */
async function isSharded(reader: Reader, name: string, { kind, live }: Branch): Promise<boolean> {
  if (!kind.namespaced) return false;
  const ring = await reader.get(ControllerRing, undefined, name);
  if (!ring) return hasStaleStatus(live);
  const resources = dig(ring, 'spec', 'resources') as { group?: string; resource: string }[] | undefined;
  return !!resources?.some(({ group = '', resource }) => group === kind.group && resource === kind.plural);
}

/** An identity is the host's name, and perhaps "_" and a UUID. */
function hostOf({ spec }: Stored<typeof Lease>): string {
  return spec?.holderIdentity?.split('_')[0] ?? '';
}

/** This machine's clock may be wrong, so a Lease that seems to have run out still counts if it is being renewed. */
async function stillHeld(
  reader: Reader,
  leases: readonly Stored<typeof Lease>[],
): Promise<Stored<typeof Lease>[]> {
  const fresh = leases.filter(
    ({ spec }) =>
      Math.abs(Date.now() - Date.parse(spec?.renewTime ?? '')) < (spec?.leaseDurationSeconds ?? 0) * 1000,
  );
  if (fresh.length > 0 || !leases[0]) return fresh;
  await wait(renewalMs);
  const later = await new Reader(reader.client).list(Lease, leases[0].metadata.namespace);
  return (later ?? []).filter((now) =>
    leases.some(
      ({ metadata, spec }) =>
        metadata.uid === now.metadata.uid && hostOf(now) && spec?.renewTime !== now.spec?.renewTime,
    ),
  );
}
