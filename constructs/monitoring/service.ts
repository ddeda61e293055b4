import type { Construct } from 'constructs';
import { Service } from '../../src/kube/built-in.js';
import { Manifest } from '../manifest.js';
import { workloadNames } from '../workload/workload.js';
import type { MonitoringStackProps } from './props.js';

export const ports = { prometheus: 9090, grafana: 3000 };

export function addService(scope: Construct, program: keyof typeof ports, stack: MonitoringStackProps): void {
  const { type = 'ClusterIP', port = ports[program], nodePort, labels } = stack[program]?.service ?? {};
  const names = workloadNames(program, stack, labels);
  new Manifest(scope, 'service', Service, {
    metadata: { name: names.service, labels: names.labels },
    spec: {
      type,
      selector: names.selector,
      ports: [
        { name: 'http', port, targetPort: 'http', nodePort: type === 'ClusterIP' ? undefined : nodePort },
      ],
    },
  });
}
