import type { Construct } from 'constructs';
import type { Container, PodSpec } from 'kubernetes-types/core/v1.js';
import type { PodSettings } from '../workload/pod-settings.js';
import { evictionLimit, type RedisMemoryProps } from '../workload/redis-memory.js';
import { resourcesOf, type ContainerProps, type IdentityProps } from '../workload/workload.js';
import { dumpRedis } from './backup-scripts.js';
import { addBackup } from './jobs.js';
import type { ServerData } from './props.js';
import { scriptContainer, variables } from './restic.js';
import { loadRedis } from './restore-scripts.js';
import { withRestore } from './restore.js';

interface Server extends IdentityProps, PodSettings, ServerData, RedisMemoryProps, ContainerProps {
  readonly host: string;
  readonly port: number;
  /** A script that adds the server's modules to its arguments. */
  readonly loadModules: string;
}

/** Adds the backups, and gives the server's Pod with its restore. A dump needs neither the volume nor the node. */
export function withRedisBackup(scope: Construct, server: Server, pod: PodSpec): PodSpec {
  const { backup, host, port } = server;
  const { image, resources, env = [] } = pod.containers[0]!;
  if (backup) {
    const dump: Container = {
      ...scriptContainer('dump', dumpRedis),
      image,
      env: [...variables({ HOST: host, PORT: String(port) }), ...env],
      resources: resourcesOf(backup, '128Mi'),
    };
    const nodeAffinity = server.affinity?.nodeAffinity;
    addBackup(scope, backup, {
      program: 'redis',
      identity: server,
      settings: { ...server, affinity: nodeAffinity && { nodeAffinity } },
      pod: {
        securityContext: pod.securityContext,
        initContainers: [dump],
        volumes: [{ name: 'data', emptyDir: {} }],
      },
    });
  }
  const load: Container = {
    ...scriptContainer('load', server.loadModules + loadRedis),
    image,
    env: variables({ EVICTS_AT: String(evictionLimit(server) ?? 0) }),
    resources,
  };
  return withRestore({ ...server, program: 'redis', after: [load] }, pod);
}
