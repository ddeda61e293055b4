import type { Frozen, Stored } from 'cdk8s-operator-kit';
import { MonitoringStack } from 'cdk8s-operator-kit/constructs';
import type { AutoscalingStatus } from '../shared/autoscaling/fields.js';
import { readPrometheus } from '../shared/autoscaling/metrics.js';
import { autoscale, type AutoscalingHandles, type AutoscalingPass } from '../shared/autoscaling/scale.js';
import { autoscaled, type Children, type Server } from '../shared/autoscaling/sizes.js';
import type { MonitorStack } from './kind.js';

type Self = Frozen<Stored<typeof MonitorStack>>;
type Spec = Self['spec']['prometheus'];

/** `spec.prometheus`, with the sizes that autoscaling has reached. */
export function sizedPrometheus(self: Self, pass: Children): Spec {
  return autoscaled(serverOf(self), pass);
}

export async function autoscalePrometheus(
  self: Self,
  handles: AutoscalingHandles,
  pass: AutoscalingPass,
): Promise<AutoscalingStatus | undefined> {
  if (self.spec.prometheus.enabled) return autoscale(serverOf(self), handles, pass, readPrometheus);
  // Its volume is kept, so what was learnt of its size is too.
  const memory = self.status?.autoscaling?.memory;
  return (
    memory && {
      memory: { ...memory, reason: 'MetricsMissing', message: 'Holding still: Prometheus is disabled' },
    }
  );
}

function serverOf({ metadata: { name }, spec, status }: Self): Server<Spec> {
  return {
    spec: spec.prometheus,
    status: status?.autoscaling,
    names: MonitoringStack.names({ name }).prometheus,
  };
}
