// What the Go monitor-operator leaves in a cluster. The operator itself is not run.
import { MonitorStack } from '../../../operators/monitor-stack/kind.js';
import type { Client } from '../../../src/client/client.js';
import { ConfigMap, Deployment, PersistentVolumeClaim, Service } from '../../../src/kube/built-in.js';

export const goFinalizer = 'monitoring.cillian.website/finalizer';

/** Stores a stack as the Go operator's CRD defaults it, and creates its objects. `spec` is laid over each program's. */
export async function createGoStack(client: Client, namespace: string, name: string, given: any = {}) {
  const defaults = (image: string, port: number, own: any) => ({
    enabled: true,
    image,
    tag: 'latest',
    resources: { limits: {}, requests: { cpu: '10m' } },
    ...own,
    service: { type: 'ClusterIP', port, ...own?.service },
  });
  const spec = {
    labels: given.labels,
    prometheus: defaults('prom/prometheus', 9090, { retention: '15d', storage: {}, ...given.prometheus }),
    grafana: defaults('grafana/grafana', 3000, { adminPassword: 'admin', ...given.grafana }),
  };
  const as = { fieldManager: 'manager' };
  const stacks = client.resource(MonitorStack, namespace);
  const stack = await stacks.create(
    { metadata: { name, annotations: given.annotations, finalizers: [goFinalizer] }, spec },
    as,
  );
  await stacks.patch(name, { merge: { status: { phase: 'Ready' } } }, { ...as, subresource: 'status' });
  const { apiVersion, kind } = MonitorStack;
  const owner = {
    apiVersion,
    kind,
    name,
    uid: stack.metadata.uid,
    controller: true,
    blockOwnerDeletion: true,
  };

  function maker(program: 'prometheus' | 'grafana') {
    const own = {
      name: 'monitor-operator',
      instance: name,
      component: program,
      'managed-by': 'monitor-operator',
      'part-of': 'monitoring-stack',
    };
    const labels = {
      ...Object.fromEntries(Object.entries(own).map(([key, value]) => [`app.kubernetes.io/${key}`, value])),
      ...spec.labels,
    };
    const create = (of: any, suffix: string, body: object) =>
      client
        .resource(of, namespace)
        .create(
          { metadata: { name: `${name}-${program}${suffix}`, labels, ownerReferences: [owner] }, ...body },
          as,
        );
    async function run(
      portName: string,
      targetPort: number,
      user: number,
      probe: string,
      container: object,
      volumes: object[],
    ) {
      const { image, tag, resources, service } = spec[program];
      const pod = {
        securityContext: { runAsNonRoot: true, runAsUser: user, fsGroup: user },
        volumes,
        containers: [
          {
            name: program,
            image: `${image}:${tag}`,
            resources,
            ports: [{ name: portName, containerPort: targetPort }],
            readinessProbe: { httpGet: { path: probe, port: targetPort }, periodSeconds: 2 },
            ...container,
          },
        ],
      };
      await create(Deployment, '', {
        spec: {
          replicas: 1,
          selector: { matchLabels: labels },
          template: { metadata: { labels }, spec: pod },
        },
      });
      const { type, port, nodePort } = service;
      await create(Service, '', {
        spec: {
          type,
          selector: labels,
          ports: [{ name: portName, port, targetPort, nodePort: type === 'NodePort' ? nodePort : undefined }],
        },
      });
    }
    return { create, run };
  }

  const prometheus = maker('prometheus');
  const { size } = spec.prometheus.storage;
  await prometheus.create(ConfigMap, '-config', {
    data: { 'prometheus.yml': spec.prometheus.config ?? 'scrape_configs: []' },
  });
  if (size) {
    await prometheus.create(PersistentVolumeClaim, '-data', {
      spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: size } } },
    });
  }
  await prometheus.run(
    'web',
    9090,
    65534,
    '/-/ready',
    {
      args: ['--config.file=/etc/prometheus/prometheus.yml', '--storage.tsdb.path=/prometheus'],
      volumeMounts: [
        { name: 'config', mountPath: '/etc/prometheus' },
        { name: 'data', mountPath: '/prometheus' },
      ],
    },
    [
      { name: 'config', configMap: { name: `${name}-prometheus-config` } },
      {
        name: 'data',
        ...(size ? { persistentVolumeClaim: { claimName: `${name}-prometheus-data` } } : { emptyDir: {} }),
      },
    ],
  );

  if (!spec.grafana.enabled) return;
  const grafana = maker('grafana');
  if (spec.grafana.datasources)
    await grafana.create(ConfigMap, '-datasources', { data: { 'datasources.yaml': 'apiVersion: 1' } });
  const env = [{ name: 'GF_SECURITY_ADMIN_PASSWORD', value: spec.grafana.adminPassword }];
  await grafana.run('grafana', 3000, 472, '/api/health', { env }, []);
}

/** What clients know the Services by. */
export async function addressesIn(client: Client, namespace: string) {
  return (await client.resource(Service, namespace).list()).map(({ metadata, spec }) => ({
    uid: metadata.uid,
    clusterIP: spec.clusterIP,
    ports: spec.ports.map(({ name, port, nodePort }) => ({ name, port, nodePort })),
  }));
}
