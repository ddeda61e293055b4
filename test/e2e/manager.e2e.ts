// Runs alone, after the files that give the manager its work.
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { MyCustomResource1 } from '../../operators/elasticsearch/kind.js';
import { Redis } from '../../operators/redis/kind.js';
import { ConfigMap, Lease, Pod, Secret, StatefulSet } from '../../src/kube/built-in.js';
import { awkward } from '../constructs/monitoring/render.js';
import { until, useCluster } from './harness/cluster.js';
import { bundledPrometheus } from './harness/prometheus.js';
import { serve } from './harness/serve.js';

const cluster = useCluster('manager');
const system = 'opkit-system';
const deployment = 'deployment/opkit-controller-manager';
const kubectl = (...args: string[]) => cluster.kubectl(['-n', system, ...args]);
const managers = () =>
  cluster.client.resource(Pod, system).list({ labelSelector: 'control-plane=controller-manager' });

/** Waits until just `count` manager Pods exist, all ready, and gives their names. */
function rolledOut(count: number) {
  return until(`${count} managers`, async () => {
    const all = await managers();
    const ready = all.every(
      ({ metadata, status }) => !metadata.deletionTimestamp && status.containerStatuses[0].ready,
    );
    return ready && all.length === count && all.map(({ metadata }) => metadata.name);
  });
}

function leaderAmong(names: string[]) {
  return until('a leader', async () => {
    const { spec } = await cluster.client.resource(Lease, system).get('opkit-leader');
    return names.find((name) => spec.holderIdentity.startsWith(name));
  });
}

/** Creates a Redis whose Pod is never scheduled, and waits for its StatefulSet. */
async function reconciles(name: string) {
  const spec = { resources: { requests: { 'example.com/none': 1 }, limits: { 'example.com/none': 1 } } };
  await cluster.resource(Redis).create({ metadata: { name }, spec });
  await until(`${name} to be reconciled`, () => cluster.resource(StatefulSet).find(`${name}-redis`));
}

const admit = (cpu: number, memory: string) =>
  cluster
    .resource(MyCustomResource1)
    .create(
      { metadata: { name: 'probe' }, spec: { elastic_configuration: { cpu, memory } } },
      { dryRun: true },
    );

/** Calls both webhooks without pause while `disturb` runs. They fail open, so only the outcome shows a missed call. */
async function expectNoMissedCall(disturb: () => Promise<unknown>) {
  const outcomes: string[] = [];
  let done = false;
  const calling = (async () => {
    while (!done) {
      // The schema refuses this cpu unless one webhook mends it, and only the other refuses this memory.
      outcomes.push(
        await admit(0.5, '4m').then(
          () => 'admitted',
          ({ message }) => message,
        ),
      );
      await sleep(50);
    }
  })();
  await disturb().finally(() => (done = true));
  await calling;
  expect(outcomes.length).toBeGreaterThan(10);
  const missed = outcomes.filter((outcome) => !outcome.includes('did you mean 4Gi?'));
  expect(missed.length, missed[0]).toBe(0);
}

test('the manager works under its memory limit and security context', async () => {
  const [name] = await rolledOut(1);
  await reconciles('first');
  const inside = (script: string) => kubectl('exec', name, '--', 'sh', '-c', script);
  const status = await inside('cat /proc/1/status');
  for (const line of ['Uid:\t65532\t', 'CapBnd:\t0000000000000000', 'NoNewPrivs:\t1', 'Seccomp:\t2'])
    expect(status).toContain(line);
  await expect(inside('touch /tmp/file')).rejects.toThrow('Read-only file system');
  const limit = await inside('cd /sys/fs/cgroup; cat memory.max || cat memory/memory.limit_in_bytes');
  expect(Number(limit)).toBe(512 * 2 ** 20);
  expect(await inside('cat /proc/1/cmdline')).toContain('--max-old-space-size=336');
  // On a starved machine it may have lost its lease and restarted, as it should.
  const [{ lastState }] = (await managers())[0].status.containerStatuses;
  expect(lastState.terminated?.message ?? 'Lost the lease', JSON.stringify(lastState)).toContain(
    'Lost the lease',
  );
});

test('both webhooks answer through the Service', async () => {
  expect((await admit(0.5, '4Gi')).spec.elastic_configuration.cpu).toBe('500m');
  await expect(admit(1, '4m')).rejects.toThrow('did you mean 4Gi?');
});

test('a rolling update misses no webhook call', async () => {
  const [before] = await rolledOut(1);
  await expectNoMissedCall(async () => {
    await kubectl('rollout', 'restart', deployment);
    await until('the old Pod to go', async () => !(await cluster.client.resource(Pod, system).find(before)));
  });
  await reconciles('after-update');
});

test('a standby takes over from a leader that is deleted, and no webhook call is missed', async () => {
  await kubectl('scale', deployment, '--replicas=2');
  try {
    const both = await rolledOut(2);
    const leader = await leaderAmong(both);
    await expectNoMissedCall(async () => {
      await kubectl('delete', 'pod', leader);
      await reconciles('after-failover');
    });
    expect(await leaderAmong(await rolledOut(2))).not.toBe(leader);
  } finally {
    await kubectl('scale', deployment, '--replicas=1');
  }
});

test("dist/'s Prometheus scrapes the manager, and has data for every panel and rule", async () => {
  const [pod] = await rolledOut(1);
  await reconciles('scraped');
  const { api, query } = bundledPrometheus(cluster);
  await expect
    .poll(() => query(`up{job="operator",pod="${pod}"}`))
    .toMatchObject([{ namespace: system, value: 1 }]);

  const { data } = await cluster.client.resource(ConfigMap, system).get('opkit-grafana-dashboards');
  const queries = JSON.parse(data['operator.json']).panels.flatMap((panel: any) =>
    panel.targets.map((target: any) => target.expr),
  );
  expect(queries.length).toBeGreaterThanOrEqual(7);
  for (const expr of queries) {
    const values = async () =>
      (await query(expr.replaceAll('$__rate_interval', '5m'))).filter(({ value }) => value >= 0);
    await expect.poll(values, { message: expr }).not.toEqual([]);
  }

  await expect
    .poll(() => query('ALERTS{alertname="ResourceNotReady",name="scraped"}'))
    .toMatchObject([{ controller: 'redis', exported_namespace: cluster.namespace }]);

  // An alert on a metric that does not exist would never fire, and pass every other test.
  const rules = async () => (await api('rules')).groups.flatMap((group: any) => group.rules);
  await expect
    .poll(async () => new Set((await rules()).map((rule: any) => rule.health)))
    .toEqual(new Set(['ok']));
  // The series about backups exist only while a resource has one.
  for (const rule of (await rules()).filter(({ name }: any) => name.startsWith('Operator'))) {
    expect(rule.state, rule.name).not.toBe('firing');
    for (const metric of rule.query.match(/\w+(?={)/g)) {
      await expect.poll(() => query(`${metric}{job="operator"}`), { message: metric }).not.toEqual([]);
    }
  }
});

test("another Pod reaches dist/'s Grafana but not its Prometheus, whose token Grafana lacks", async () => {
  await serve(cluster, 'client', '() => {}');
  const script = 'fetch(process.argv[1]).then((r) => r.status, (e) => e.cause.code).then(console.log)';
  const answer = (url: string) => cluster.exec('client', 'node', '-e', script, url);
  await expect.poll(() => answer(`http://opkit-grafana.${system}:3000/api/health`)).toBe('200');
  const { status } = await cluster.client.resource(Pod, system).get('opkit-prometheus-0');
  for (const host of [`opkit-prometheus.${system}`, status.podIP])
    expect(await answer(`http://${host}:9090/api/v1/query?query=up`)).toBe('ECONNREFUSED');
  const tokenIn = (container: string) =>
    kubectl(
      'exec',
      'opkit-prometheus-0',
      `-c=${container}`,
      '--',
      'ls',
      '/var/run/secrets/kubernetes.io/serviceaccount',
    );
  expect(await tokenIn('prometheus')).toContain('token');
  expect(await tokenIn('grafana')).toBe('');
});

test("dist/'s Grafana Pod makes a random password, until a Secret gives one", async () => {
  const grafana = 'statefulset/opkit-prometheus';
  const password = () => kubectl('exec', grafana, '-c=grafana', '--', 'cat', '/run/grafana-admin/password');
  await expect.poll(password).toMatch(/^[0-9a-f]{48}$/);
  const secrets = cluster.client.resource(Secret, system);
  await secrets.create({ metadata: { name: 'opkit-grafana-password' }, stringData: { password: awkward } });
  try {
    await kubectl('rollout', 'restart', grafana);
    await expect.poll(password).toBe(awkward);
  } finally {
    await secrets.delete('opkit-grafana-password');
    await kubectl('rollout', 'restart', grafana);
  }
});
