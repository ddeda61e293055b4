// The one extension point of the runtime: how several replicas may divide an operator's work between them.
import type { Resource } from '../../client/resource.js';
import type { Controller } from '../../controller/define.js';
import type { Lease } from '../../kube/built-in.js';
import type { Live, Stored } from '../../kube/kind.js';
import type { Cache } from '../cache/cache.js';
import type { ClusterProps } from '../cache/cluster.js';
import type { Services } from '../pass/services.js';
import type { PassWriter } from '../pass/writer.js';
import type { Next } from './queue.js';

export type LeaseMetadata = Pick<Stored<typeof Lease>['metadata'], 'labels' | 'annotations'>;

/** Asks for a pass of one resource, or with no name of each in the namespace or in all. */
export interface Enqueue {
  /** Such as `deployments.apps`. */
  readonly resource: string;
  readonly namespace?: string;
  readonly name?: string;
}

/** Some of a replica's controllers, and the terms on which it runs them. */
export interface Role extends Pick<ClusterProps, 'partition' | 'partlyCached'> {
  /** For the log: "Starting the …". */
  readonly title: string;
  readonly controllers: readonly Controller[];
  /** A Lease of this replica's own, which is also its identity there. @default - the leader's Lease */
  readonly ownLease?: string;
  /** What to write to the Lease, given what it has. */
  leaseMetadata(stored: LeaseMetadata, identity: string): LeaseMetadata;
  /** Set while replicas that worked under the Lease's last holder may still write. It resolves when they cannot. */
  readonly takeover?: (signal: AbortSignal) => Promise<void>;
  readonly fence?: (props: FenceProps) => Fence;
  readonly gate?: (props: GateProps) => Gate;
  /** Hears of each `enqueue` of a connection. */
  readonly onEnqueue?: (request: Enqueue) => void;
}

/** A condition for writing, besides holding the Lease. */
export interface Fence {
  readonly valid: boolean;
  /** Resolves once it is valid, or `signal` aborts. */
  acquire(signal: AbortSignal): Promise<void>;
  /** Resolves when `signal` aborts, or with the reason when it is lost for good. */
  keep(signal: AbortSignal): Promise<string | undefined>;
  renew(): Promise<void>;
}

export interface FenceProps {
  readonly leaderLease: string;
  readonly leases: Pick<Resource<typeof Lease>, 'find'>;
  readonly enqueue: (request: Enqueue) => void;
}

/** Wraps each pass, where replicas share the resources of a kind. */
export interface Gate {
  readonly idle: boolean;
  /** Runs `pass`, or something in its place. It never rejects. */
  around(key: string, pass: () => Promise<Next>): Promise<Next>;
  stop(): Promise<void>;
}

export interface GateProps extends Pick<Services, 'controller' | 'cluster' | 'log'> {
  /** All that the controller's passes read. */
  readonly caches: readonly Cache[];
  readonly writerFor: (key: string) => PassWriter;
  /** The resource is ready for its pass. */
  readonly onArrived: (key: string, self: Live) => void;
}
