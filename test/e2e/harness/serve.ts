import { Pod, Service } from '../../../src/kube/built-in.js';
import { restrictedContainer, restrictedPod } from '../../../constructs/workload/pod-security.js';
import { nodeImage, until, type Cluster } from './cluster.js';

/** Runs `handler`, the source of a Node request listener, as a Pod and a Service of this name, on port 8080. */
export async function serve(
  cluster: Cluster,
  name: string,
  handler: string,
  { image = nodeImage, annotations = {}, namespace = cluster.namespace } = {},
) {
  const metadata = { name, namespace, annotations, labels: { app: name } };
  const script = `require('node:http').createServer(${handler}).listen(8080)`;
  await cluster
    .resource(Service)
    .create({ metadata, spec: { selector: metadata.labels, ports: [{ port: 8080 }] } });
  await cluster.resource(Pod).create({
    metadata,
    spec: {
      securityContext: restrictedPod(1000),
      terminationGracePeriodSeconds: 0,
      volumes: [{ name: 'tmp', emptyDir: {} }],
      containers: [
        {
          name: 'server',
          image,
          command: ['node', '-e', script],
          // Discovery gives a target for each.
          ports: [{ containerPort: 8080 }, { containerPort: 8081 }],
          readinessProbe: { tcpSocket: { port: 8080 }, periodSeconds: 2 },
          volumeMounts: [{ name: 'tmp', mountPath: '/tmp' }],
          securityContext: restrictedContainer(),
        },
      ],
    },
  });
  await until(`${name} to answer`, async () => {
    const { status } = await cluster.client.resource(Pod, namespace).get(name);
    return status.containerStatuses[0].ready;
  });
  return `http://${name}.${namespace}.svc:8080`;
}
