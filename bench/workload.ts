// The work that every contender does. This file loads nothing, so that the floor can use it too.
import type { ConfigMap, Deployment, Input, Service } from 'cdk8s-operator-kit';

export interface AppLike {
  readonly metadata: { readonly name: string; readonly namespace?: string };
  readonly spec: { readonly image: string; readonly replicas: number; readonly message: string };
}

export interface Children {
  readonly configMap: Input<typeof ConfigMap>;
  readonly service: Input<typeof Service>;
  readonly deployment: Input<typeof Deployment>;
}

/** The operator's `upgraded` release adds one field to each child. */
export function childrenOf({ metadata: { name }, spec }: AppLike, upgraded = false): Children {
  const selector = { 'app.kubernetes.io/name': name };
  const metadata = { name, labels: { ...selector, 'app.kubernetes.io/managed-by': 'bench' } };
  const container = {
    name: 'app',
    image: spec.image,
    ports: [{ name: 'http', containerPort: 8080 }],
    envFrom: [{ configMapRef: { name } }],
    resources: { requests: { cpu: '100m', memory: '64Mi' } },
  };
  return {
    configMap: { metadata, data: { MESSAGE: spec.message, ...(upgraded && { LOG_LEVEL: 'info' }) } },
    // Headless, since the server's address allocator would slow everyone alike and hide their differences.
    service: {
      metadata,
      spec: {
        clusterIP: 'None',
        selector,
        ports: [{ name: 'http', port: 80, targetPort: 'http' }],
        ...(upgraded && { publishNotReadyAddresses: true }),
      },
    },
    deployment: {
      metadata,
      spec: {
        replicas: spec.replicas,
        ...(upgraded && { minReadySeconds: 5 }),
        selector: { matchLabels: selector },
        template: { metadata: { labels: selector }, spec: { containers: [container] } },
      },
    },
  };
}

export function endpointOf({ metadata }: AppLike): string {
  return `${metadata.name}.${metadata.namespace}.svc:80`;
}

/** Runs `work` on each item, `workers` at a time. */
export async function inParallel<T>(
  items: readonly T[],
  workers: number,
  work: (item: T) => Promise<unknown>,
): Promise<void> {
  const queue = items.values();
  const worker = async (): Promise<void> => {
    for (const item of queue) await work(item);
  };
  await Promise.all(Array.from({ length: workers }, worker));
}
