// While sharding is turned on or off, replicas of both sorts run side by side. The leader's Lease says whose turn it is.
import type { Controller, Log } from '../../controller/define.js';
import type { Operator } from '../../controller/operator.js';
import { followersOf, isShardable, ringLabel, shardLabel, type Shard } from '../../controller/ring.js';
import { resourceName } from '../../kube/kind.js';
import { wait } from '../../util/wait.js';
import type { Role } from '../loop/role.js';
import type { Timing } from '../timing.js';
import { enqueuedAnnotation, EnqueueLog } from './enqueue-log.js';
import { ShardFence, shardedLeaderAnnotation } from './fence.js';
import { ShardHandoff } from './handoff.js';

export interface RolesProps {
  readonly operator: Operator;
  /** Those that this replica runs. */
  readonly controllers: readonly Controller[];
  readonly flags: { readonly shardRing?: string; readonly shardName?: string };
  readonly timing: Timing;
  readonly log: Log;
}

/** The leader's role, and in a ring a shard's as well. */
export function rolesOf(props: RolesProps): [leader: Role, ...others: Role[]] {
  const { shardRing: ring, shardName: name } = props.flags;
  return ring && name ? shardedRoles({ ring, name }, props) : [unshardedLeader(props)];
}

function unshardedLeader({ controllers, timing, log }: RolesProps): Role {
  let afterShards = false;
  const waitForShards = async (signal: AbortSignal): Promise<void> => {
    log.info('The last leader was sharded; waiting for the shards to stop');
    await wait(timing.leaseSeconds * 1000, signal);
    afterShards = false;
  };
  return {
    title: 'controllers',
    controllers,
    leaseMetadata({ annotations: stored }) {
      const {
        [shardedLeaderAnnotation]: sharded,
        [enqueuedAnnotation]: enqueued,
        ...annotations
      } = stored ?? {};
      if (sharded) afterShards = true;
      return { annotations };
    },
    get takeover() {
      return afterShards ? waitForShards : undefined;
    },
  };
}

function shardedRoles(shard: Shard, { operator, controllers, timing, log }: RolesProps): [Role, Role] {
  const sharded = controllers.filter(isShardable);
  const resources = [...new Set(sharded.map(({ kind }) => resourceName(kind)))];
  const partlyCached = operator.controllers.map(({ kind }) => kind);
  const handoffs: ShardHandoff[] = [];
  const enqueued = new EnqueueLog(resources);
  return [
    {
      title: 'controllers',
      controllers: controllers.filter((controller) => !sharded.includes(controller)),
      partlyCached,
      leaseMetadata: ({ annotations }, identity) => ({
        annotations: { ...annotations, [shardedLeaderAnnotation]: identity, ...enqueued.annotations },
      }),
      onEnqueue: (request) => enqueued.add(request),
    },
    {
      title: 'shard',
      controllers: sharded,
      partlyCached,
      partition: {
        labels: { [shardLabel(shard.ring)]: shard.name },
        childKinds: sharded.flatMap((controller) => followersOf(controller, sharded)),
      },
      ownLease: shard.name,
      leaseMetadata: ({ labels }) => ({ labels: { ...labels, [ringLabel]: shard.ring } }),
      fence: ({ enqueue, ...props }) =>
        new ShardFence({
          ...props,
          timing,
          log,
          onRead: (annotations) => enqueued.news(annotations).forEach(enqueue),
        }),
      gate(props) {
        const handoff = new ShardHandoff({ ...props, shard, all: handoffs });
        handoffs.push(handoff);
        return handoff;
      },
    },
  ];
}
