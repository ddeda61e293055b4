import type { Frozen, Stored } from 'cdk8s-operator-kit';
import { MonitoringStack } from 'cdk8s-operator-kit/constructs';
import { readPrometheus } from '../shared/autoscaling/metrics.js';
import { autoscaled, type Children, type Server } from '../shared/autoscaling/sizes.js';
import { monitorServer, type ServerHandles, type ServerPass, type ServerStatus } from '../shared/server.js';
import type { MonitorStack } from './kind.js';

type Self = Frozen<Stored<typeof MonitorStack>>;
type Spec = Self['spec']['prometheus'];

/** `spec.prometheus`, with the sizes that autoscaling has reached. */
export function sizedPrometheus(self: Self, pass: Children): Spec {
  return autoscaled(serverOf(self), pass);
}

export async function monitorPrometheus(
  self: Self,
  handles: ServerHandles,
  pass: ServerPass,
): Promise<ServerStatus> {
  if (self.spec.prometheus.enabled)
    return monitorServer(self, serverOf(self), { read: readPrometheus, probesVolume: false }, handles, pass);
  // Its volume is kept, so what was learnt of its size is too.
  const memory = self.spec.prometheus.autoscaling && self.status?.autoscaling?.memory;
  const message = 'Holding still: Prometheus is disabled';
  return {
    autoscaling: memory && { memory: { ...memory, reason: 'MetricsMissing', message } },
    volume: undefined,
    backup: undefined,
    restore: undefined,
  };
}

export function serverOf({ metadata: { name }, spec, status }: Self): Server<Spec> {
  return {
    spec: spec.prometheus,
    status: status?.autoscaling,
    names: MonitoringStack.names({ name }).prometheus,
  };
}
