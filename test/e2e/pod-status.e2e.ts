import { access, defineController, defineKind, defineOperator, z } from 'cdk8s-operator-kit';
import { Pod, ResourceQuota, Secret, StatefulSet } from 'cdk8s-operator-kit';
import { Manifest } from 'cdk8s-operator-kit/constructs';
import { beforeAll, test } from 'vitest';
import { busyboxImage, until, useCluster } from './harness/cluster.js';

const Script = defineKind({
  group: 'e2e.opkit.dev',
  version: 'v1',
  kind: 'Script',
  spec: z.object({ run: z.string(), cpu: z.string().default('10m') }),
});

const controller = defineController(Script, {
  owns: [StatefulSet],
  uses: { secrets: access(Secret, 'read') },
  pods: true,
  render(scope, { metadata: { name }, spec }) {
    const labels = { script: name };
    const container = {
      name: 'main',
      image: busyboxImage,
      command: ['sh', '-c', spec.run],
      envFrom: [{ secretRef: { name: 'login' } }],
      resources: { requests: { cpu: spec.cpu }, limits: { memory: '48Mi' } },
      terminationMessagePolicy: 'FallbackToLogsOnError',
    };
    new Manifest(scope, 'workload', StatefulSet, {
      metadata: { name },
      spec: {
        serviceName: name,
        selector: { matchLabels: labels },
        template: {
          metadata: { labels },
          spec: { terminationGracePeriodSeconds: 0, containers: [container] },
        },
      },
    });
  },
});

const cluster = useCluster('pod-status');
const [scripts, pods] = [Script, Pod].map(cluster.resource);
const create = (name: string, spec: object) => scripts.create({ metadata: { name }, spec });
const readyOf = ({ status }: any) => status?.conditions?.find(({ type }: any) => type === 'Ready');
const messageOf = async (name: string) => readyOf(await scripts.get(name)).message;

beforeAll(async () => {
  await cluster
    .resource(Secret)
    .create({ metadata: { name: 'login' }, stringData: { PASSWORD: 'correct-horse' } });
  await cluster.startOperator(defineOperator({ name: 'scripts', controllers: [controller] }));
});

test.concurrent(
  'a crash loop gives one steady cause without the Secret, and a corrected spec replaces the Pod',
  async ({ expect }) => {
    const seen: string[] = [];
    const record = (script: any) =>
      script.metadata.name === 'crash' &&
      seen.push(`${readyOf(script)?.reason}: ${readyOf(script)?.message}`);
    cluster.client.informer(Script, { namespace: cluster.namespace }).on({ add: record, update: record });
    // With no probe, it is ready for as long as it runs.
    await create('crash', {
      run: 'echo starting; sleep 3; echo "cannot sign in with $PASSWORD"; sleep 1; exit 3',
    });
    await cluster.settles(Script, 'crash', 'RolloutStuck');
    await until(
      'two restarts',
      async () => (await pods.get('crash-0')).status.containerStatuses[0].restartCount >= 2,
    );
    const since = [...new Set(seen.slice(seen.findIndex((line) => line.startsWith('RolloutStuck'))))];
    expect(since).toEqual([
      expect.stringMatching(/Pod crash-0: container main exited with code 3: cannot sign in with \S+$/),
    ]);
    expect(seen.join() + (await cluster.kubectl(['get', 'events']))).not.toContain('correct-horse');

    await scripts.patch('crash', { merge: { spec: { run: 'sleep 9999' } } });
    await cluster.settles(Script, 'crash');
    expect((await pods.get('crash-0')).status.containerStatuses).toMatchObject([
      { ready: true, restartCount: 0 },
    ]);
  },
);

test.concurrent('a container over its memory limit is told as OOMKilled', async ({ expect }) => {
  await create('greedy', { run: 'sleep 2; exec dd if=/dev/zero of=/dev/null bs=200M' });
  await expect.poll(() => messageOf('greedy')).toContain('Pod greedy-0: container main was OOMKilled');
  await scripts.delete('greedy');
});

test.concurrent(
  "an unschedulable Pod gives the scheduler's reason, and is replaced when it asks for less",
  async ({ expect }) => {
    await create('large', { run: 'sleep 9999', cpu: '1000' });
    await expect
      .poll(() => messageOf('large'))
      .toMatch(/Pod large-0: 0\/\d+ nodes are available: .*Insufficient cpu/);
    await scripts.patch('large', { merge: { spec: { cpu: '10m' } } });
    await cluster.settles(Script, 'large');
  },
);

test('a Pod that a quota refuses gives the refusal', async ({ expect }) => {
  const quotas = cluster.resource(ResourceQuota);
  await quotas.create({ metadata: { name: 'none' }, spec: { hard: { pods: '0' } } });
  await until('the quota to count', async () => (await quotas.get('none')).status.hard);
  await create('refused', { run: 'sleep 9999' });
  await expect.poll(() => messageOf('refused')).toContain('a Pod is refused: exceeded quota: none');
});
