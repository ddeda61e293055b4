import { until, type Cluster } from './cluster.js';

export const keys = { AWS_ACCESS_KEY_ID: 'test-access-key', AWS_SECRET_ACCESS_KEY: 'test-secret-key' };

export const repositoryIn = ({ namespace }: Cluster, path: string) =>
  `s3:http://s3.${namespace}.svc:8333/backups/${path}`;

/** Runs commands of SeaweedFS's own shell, behind the back of S3's clients. */
export const weedShell = (cluster: Cluster, commands: string) =>
  cluster.exec('s3', 'sh', '-c', 'echo "$0" | weed shell', commands);

/** An S3 store in the file's namespace, with the bucket `backups`. */
export async function startStore(cluster: Cluster) {
  const labels = { app: 's3' };
  const flags = [
    '-s3',
    '-dir=/data',
    '-ip=127.0.0.1',
    '-ip.bind=0.0.0.0',
    '-master.volumeSizeLimitMB=64',
    '-volume.max=32',
    '-volume.minFreeSpace=100MiB',
  ];
  const weed = {
    name: 'weed',
    image: 'chrislusf/seaweedfs:4.18',
    command: ['weed', 'server', ...flags],
    env: Object.entries(keys).map(([name, value]) => ({ name, value })),
    readinessProbe: { tcpSocket: { port: 8333 }, periodSeconds: 1 },
    volumeMounts: [{ name: 'data', mountPath: '/data' }],
  };
  const pod = {
    containers: [weed],
    volumes: [{ name: 'data', emptyDir: {} }],
    terminationGracePeriodSeconds: 1,
    enableServiceLinks: false,
  };
  await cluster.apply([
    { apiVersion: 'v1', kind: 'Pod', metadata: { name: 's3', labels }, spec: pod },
    {
      apiVersion: 'v1',
      kind: 'Service',
      metadata: { name: 's3' },
      spec: { selector: labels, ports: [{ port: 8333 }] },
    },
  ]);
  await cluster.kubectl(['wait', 'pod/s3', '--for=condition=Ready', '--timeout=4m']);
  // A backup would make it too, but only after it has waited for one.
  const create = 's3.bucket.create -name backups\ns3.bucket.list';
  await until('the bucket', async () => /backups\s+size/.test(await weedShell(cluster, create)));
}
