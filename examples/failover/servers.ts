import {
  defineController,
  parseQuantity,
  progressing,
  Secret,
  StatefulSet,
  TerminalError,
} from 'cdk8s-operator-kit';
import { childName, Manifest, restrictedContainer, restrictedPod } from 'cdk8s-operator-kit/constructs';
import { Cache, cacheLabel } from './kind.js';

/** Runs the servers, and writes `Ready`. It does not say which of them is the primary. */
export const servers = defineController(Cache, {
  owns: [StatefulSet, Secret],
  pods: cacheLabel,

  render(scope, { metadata, spec, status }, _uses, pass) {
    const maxmemory = Math.floor(parseQuantity(spec.maxmemory));
    // A replica keeps its old data until it has all of the new.
    if (2 * maxmemory > parseQuantity(spec.resources?.limits?.memory ?? 2 * maxmemory))
      throw new TerminalError('InvalidSpec', 'spec.maxmemory is over half of spec.resources.limits.memory');

    const name = childName(metadata.name);
    const labels = { [cacheLabel]: name };
    // Servers with different passwords could not replicate.
    new Manifest(scope, 'password', Secret, {
      metadata: { name },
      immutable: true,
      stringData: { password: pass.generated(name, 'password') },
    });
    const redis = {
      name: 'redis',
      image: spec.image,
      command: ['redis-server'],
      args: [
        // Each starts as the replica of nobody. So one that has restarted empty takes no write, and no replica copies it.
        ...['--replicaof', '127.0.0.1', '0', '--replica-serve-stale-data', 'no'],
        ...['--save', '', '--repl-diskless-load', 'swapdb', '--repl-diskless-sync-delay', '0'],
        ...['--requirepass', '$(REDISCLI_AUTH)', '--masterauth', '$(REDISCLI_AUTH)'],
        ...['--maxmemory', String(maxmemory)],
      ],
      env: [{ name: 'REDISCLI_AUTH', valueFrom: { secretKeyRef: { name, key: 'password' } } }],
      readinessProbe: { exec: { command: ['redis-cli', '-e', 'role'] }, periodSeconds: 3, timeoutSeconds: 5 },
      resources: spec.resources,
      securityContext: restrictedContainer(),
    };
    const apart = { maxSkew: 1, topologyKey: 'kubernetes.io/hostname', whenUnsatisfiable: 'ScheduleAnyway' };
    new Manifest(scope, 'servers', StatefulSet, {
      metadata: { name, labels },
      spec: {
        replicas: spec.servers,
        serviceName: name,
        podManagementPolicy: 'Parallel',
        // Kubernetes would go by the Pods' numbers. The failover controller replaces the primary last.
        updateStrategy: { type: 'OnDelete' },
        selector: { matchLabels: labels },
        template: {
          metadata: { labels },
          spec: {
            containers: [redis],
            topologySpreadConstraints: [{ ...apart, labelSelector: { matchLabels: labels } }],
            automountServiceAccountToken: false,
            securityContext: restrictedPod(999),
          },
        },
      },
    });

    if (!status?.primary) return progressing('NoPrimary', 'No primary has been chosen yet');
    const updated = pass.child(StatefulSet, name)?.status?.updatedReplicas ?? 0;
    if (updated < spec.servers)
      return progressing('RollingOut', `${updated} of ${spec.servers} servers are updated`);
    return undefined;
  },
});
