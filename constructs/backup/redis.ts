import type { Construct } from 'constructs';
import type { Container } from 'kubernetes-types/core/v1.js';
import { restrictedContainer, restrictedPod } from '../workload/pod-security.js';
import type { PodSettings } from '../workload/pod-settings.js';
import { resourcesOf, type IdentityProps, type SecretKey } from '../workload/workload.js';
import type { BackupProps } from './props.js';
import { addBackup } from './restic.js';
import { dumpRedis } from './scripts.js';

interface Server extends IdentityProps, PodSettings {
  readonly image: string;
  readonly host: string;
  readonly port: number;
  readonly passwordSecretRef: SecretKey;
}

/** Asks the server for a dump, so it needs neither its volume nor its node. */
export function addRedisBackup(scope: Construct, props: BackupProps, server: Server): void {
  const dump: Container = {
    name: 'dump',
    image: server.image,
    command: ['sh', '-c', dumpRedis, 'dump'],
    env: [
      { name: 'HOST', value: server.host },
      { name: 'PORT', value: String(server.port) },
      { name: 'REDISCLI_AUTH', valueFrom: { secretKeyRef: server.passwordSecretRef } },
    ],
    resources: resourcesOf(props, '128Mi'),
    volumeMounts: [{ name: 'data', mountPath: '/data' }],
    securityContext: restrictedContainer(),
    terminationMessagePolicy: 'FallbackToLogsOnError',
  };
  const nodeAffinity = server.affinity?.nodeAffinity;
  addBackup(scope, props, {
    program: 'redis',
    identity: server,
    settings: { ...server, affinity: nodeAffinity && { nodeAffinity } },
    pod: {
      securityContext: restrictedPod(999),
      initContainers: [dump],
      volumes: [{ name: 'data', emptyDir: {} }],
    },
  });
}
