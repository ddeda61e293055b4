import type { Construct } from 'constructs';
import { Service } from '../../src/kube/built-in.js';
import { Manifest } from '../manifest.js';
import { workloadNames } from '../workload/workload.js';
import type { MonitoringStackProps } from './props.js';

export const ports = { prometheus: 9090, grafana: 3000 };
/** Where the Prometheus of a private stack listens. */
export const loopbackAddress = `127.0.0.1:${ports.prometheus}`;

/** Whether Grafana runs in Prometheus' Pod. */
export function sharesPod(stack: Omit<MonitoringStackProps, 'name'>): boolean {
  return !!stack.private && stack.prometheus?.enabled !== false;
}

/** Ports in one Pod need different names. */
export function portName(program: keyof typeof ports, stack: MonitoringStackProps): string {
  return program === 'grafana' && sharesPod(stack) ? 'grafana' : 'http';
}

export function addService(scope: Construct, program: keyof typeof ports, stack: MonitoringStackProps): void {
  const { type = 'ClusterIP', port = ports[program], nodePort, labels } = stack[program]?.service ?? {};
  const names = workloadNames(program, stack, labels);
  new Manifest(scope, 'service', Service, {
    metadata: { name: names.service, labels: names.labels },
    spec: {
      type,
      selector: (sharesPod(stack) ? workloadNames('prometheus', stack) : names).selector,
      ports: [
        {
          name: 'http',
          port,
          targetPort: portName(program, stack),
          nodePort: type === 'ClusterIP' ? undefined : nodePort,
        },
      ],
    },
  });
}
