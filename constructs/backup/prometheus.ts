import { Chart } from 'cdk8s';
import type { Construct } from 'constructs';
import type { PodSpec } from 'kubernetes-types/core/v1.js';
import { parseQuantity } from '../../src/kube/quantity.js';
import { digest } from '../../src/util/digest.js';
import type { PodSettings } from '../workload/pod-settings.js';
import { workloadNames, type IdentityProps } from '../workload/workload.js';
import { addBackup } from './jobs.js';
import type { ServerData } from './props.js';
import { withRestore } from './restore.js';

/**
 * Two Pods that share a volume need one SELinux level, or the second has the files relabelled under the first. Like
 * the container runtime's own, it is two categories of 1024.
 */
function seLinuxLevel(namespace: string | undefined, name: string): string {
  const number = parseInt(digest(`${namespace}/${name}`).slice(0, 8), 16);
  return `s0:c${number % 512},c${512 + ((number >>> 9) % 512)}`;
}

/**
 * Adds the backups, and gives the server's Pod with its restore. They read the volume beside the running server, as its
 * own snapshots would need the admin API.
 */
export function withPrometheusBackup(
  scope: Construct,
  identity: IdentityProps,
  props: PodSettings & ServerData & { readonly retentionSize?: string | number },
  pod: PodSpec,
): PodSpec {
  const { name } = identity;
  const { args, resources } = pod.containers[0]!;
  let { securityContext } = pod;
  if (props.backup) {
    // A platform that assigns the IDs also gives the namespace a level.
    if (!props.platformIds)
      securityContext = {
        ...securityContext,
        seLinuxOptions: { level: seLinuxLevel(Chart.of(scope).namespace, name) },
      };
    const { claim, selector } = workloadNames('prometheus', identity);
    // A ReadWriteOnce volume can be mounted twice only on one node.
    const beside = { topologyKey: 'kubernetes.io/hostname', labelSelector: { matchLabels: selector } };
    addBackup(scope, props.backup, {
      program: 'prometheus',
      identity,
      settings: {
        ...props,
        affinity: { podAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [beside] } },
      },
      // The autoscaler gives twice the need, and so a restored server gets this limit back.
      memory: parseQuantity(resources?.limits?.memory ?? 0) / 2,
      pod: { securityContext, volumes: [{ name: 'data', persistentVolumeClaim: { claimName: claim } }] },
    });
  }
  const bound = /--storage\.tsdb\.retention\.size=(\d+)B/.exec(String(args))?.[1];
  const byRetention = props.retentionSize && parseQuantity(props.retentionSize) < Number(bound) + 1;
  const env = { MAX_BYTES: bound, BOUND_BY: byRetention ? 'retentionSize' : 'storage.size' };
  return withRestore({ ...props, program: 'prometheus', name, env }, { ...pod, securityContext });
}
