// Failures staged side by side. Each must be named in the first lines of `opkit why`. What it printed is logged, and
// docs/troubleshooting.md quotes one.
import { App } from 'cdk8s';
import { defineOperator, Pod, ResourceQuota, Service } from 'cdk8s-operator-kit';
import { OperatorChart } from 'cdk8s-operator-kit/constructs';
import { beforeAll, test, vi, type TestContext } from 'vitest';
import { Redis } from '../../operators/redis/kind.js';
import { connect } from '../../src/client/client.js';
import { runProgram } from '../../src/control-plane/run-program.js';
import { defineTask, password, whyReport, whyText } from '../cli/why/support.js';
import { busyboxImage, until, useCluster } from './harness/cluster.js';
import { root } from './harness/programs.js';

vi.setConfig({ maxConcurrency: 20 });

const { Task, controller } = defineTask('why.opkit.dev', busyboxImage);
const cluster = useCluster('why');
const { client, namespace } = cluster;
const [tasks, servers] = [Task, Redis].map(cluster.resource);
const task = (name: string, spec: object) => tasks.create({ metadata: { name }, spec });
const redis = (name: string, spec: object = {}, where = namespace) =>
  servers.create({
    metadata: { name, namespace: where },
    spec: { resources: { requests: { cpu: '10m' } }, ...spec },
  });

/** Waits until the headline says not ready, the next line `cause` and the third `advice`. Gives all that was printed. */
async function names(
  { expect }: TestContext,
  target: string,
  cause: RegExp,
  advice: string,
  where = namespace,
) {
  let text = '';
  const top = async () => (text = await whyText(client, target, { namespace: where })).split('\n', 3);
  // A Pod shows its cause before the operator has written status.
  await expect
    .poll(top, { interval: 4000 })
    .toEqual([
      expect.stringMatching(/is not ready$/),
      expect.stringMatching(cause),
      expect.stringContaining(advice),
    ]);
  console.log(text);
  expect(text).not.toContain(password);
  return text;
}

beforeAll(async () => {
  await cluster.startOperator(defineOperator({ name: 'tasks', controllers: [controller] }));
});

test.concurrent('a bad image', async (context) => {
  await redis('typo', { image: 'redis:8.2.99' });
  const cause = /^Cause: Pod typo-redis-0: .*ImagePullBackOff: redis:8.2.99 cannot be pulled/;
  const text = await names(context, 'redis/typo', cause, 'Correct the image in the spec of Redis typo');
  context.expect(text).toMatch(/StatefulSet typo-redis +progressing.*\n.*└─ Pod typo-redis-0 +stuck/);
  // The kubelet writes Events apart from the Pod's status, and either may be seen first.
  await context.expect
    .poll(() => whyText(client, 'redis/typo'), { interval: 4000 })
    .toMatch(/Warning Events:[^]*Pod typo-redis-0 +Failed/);
});

test.concurrent('an OOM kill', async (context) => {
  await task('greedy', { run: 'sleep 2; exec dd if=/dev/zero of=/dev/null bs=200M' });
  let text = '';
  // With no probe it is ready for as long as it runs, and then so is its resource.
  await context.expect
    .poll(async () => (text = await whyText(client, 'task/greedy')), { interval: 4000 })
    .toMatch(/^.*\nCause: Pod greedy-0: container main was OOMKilled\nDo: +Raise the memory limit/);
  console.log(text);
  await tasks.delete('greedy');
});

test.concurrent('a corrupt append-only file', async (context) => {
  await redis('corrupt');
  await cluster.settles(Redis, 'corrupt');
  const spoil = 'for log in /data/appendonlydir/*.incr.aof; do echo junk >>$log; done; kill 1';
  await cluster.exec('corrupt-redis-0', 'sh', '-c', spoil).catch(() => undefined);
  await names(
    context,
    'redis/corrupt',
    /exited with code 1: .*Bad file format .*redis-check-aof/,
    'logs corrupt-redis-0',
  );
  await servers.delete('corrupt');
});

test.concurrent('a quota', async (context) => {
  const full = await cluster.addNamespace(`${namespace}-full`);
  const quotas = client.resource(ResourceQuota, full);
  await quotas.create({ metadata: { name: 'small' }, spec: { hard: { 'requests.cpu': '5m' } } });
  await until('the quota to count', async () => (await quotas.get('small')).status.hard);
  await redis('cache', {}, full);
  await names(context, 'redis/cache', /a Pod is refused: exceeded quota: small/, 'Raise the quota', full);
});

test.concurrent('a missing Secret', async (context) => {
  await redis('locked', { passwordSecretRef: { name: 'login', key: 'password' } });
  await names(context, 'redis/locked', /Secret \S*login.* does not exist/, 'Create that Secret');
});

test.concurrent('a missing Secret that only the kubelet knows of', async (context) => {
  await task('mounts', { run: 'sleep 9999', mount: 'tls' });
  await names(context, 'task/mounts', /Pod mounts-0: .*secret "tls" not found/, 'Create that Secret');
});

test.concurrent('a rival writer', async (context) => {
  await redis('shared');
  await cluster.settles(Redis, 'shared');
  const services = cluster.resource(Service);
  const change = { json: [{ op: 'replace', path: '/spec/ports/0/targetPort', value: 80 }] } as const;
  let fighting = true;
  const rival = until('the test to end', async () => {
    await services.patch('shared-redis', change, { fieldManager: 'port-tuner' });
    return !fighting;
  });
  try {
    const cause = /Service \S*shared-redis keeps being changed back by port-tuner.*\.targetPort/;
    await names(context, 'redis/shared', cause, 'Stop the other writer');
    await context.expect
      .poll(() => whyText(client, 'redis/shared'), { interval: 4000 })
      .toMatch(/Last passes:[^]*changed by port-tuner/);
  } finally {
    fighting = false;
    await rival;
  }
});

test.concurrent('missing RBAC', async (context) => {
  const path = '/apis/rbac.authorization.k8s.io/v1/clusterroles/tasks-manager-role';
  const rules = (await cluster.request('GET', path)).rules.flatMap((rule: any) =>
    rule.resources.includes('configmaps')
      ? rule.resources.map((name: string) => ({
          ...rule,
          resources: [name],
          verbs: name === 'configmaps' ? ['get', 'list', 'watch'] : rule.verbs,
        }))
      : rule,
  );
  await cluster.request('PATCH', path, { rules });
  const as = '--as=system:serviceaccount:tasks-system:tasks-controller-manager';
  await until('the right to be gone', () =>
    cluster.kubectl(['auth', 'can-i', 'patch', 'configmaps', as]).then(
      () => false,
      () => true,
    ),
  );
  await task('painter', { colour: 'green' });
  await names(context, 'task/painter', /cannot \w+ resource "configmaps"/, 'Give the operator that right');
});

test.concurrent('a dead operator', async (context) => {
  const chores = defineTask('why.opkit.dev', busyboxImage, 'Chore');
  const home = await cluster.addNamespace(`${namespace}-ops`);
  const operator = defineOperator({ name: 'chores', controllers: [chores.controller] });
  // It ends at its flags, so any operator's image will do.
  const resources = { requests: { cpu: '10m' } };
  const props = { operator, image: cluster.image, namespace: home, args: ['--concurrency=0'], resources };
  const objects = new OperatorChart(new App(), 'operator', { ...props, createNamespace: false }).toJson();
  await cluster.apply(objects);
  try {
    await until('the CRD', () =>
      cluster.resource(chores.Task).create({ metadata: { name: 'sweep' }, spec: {} }),
    );
    const cause = /the operator chores in \S+ is down: Pod \S+ container manager exited with code 1/;
    await names(context, 'chore/sweep', cause, `kubectl -n ${home} logs chores-controller-manager-`);
  } finally {
    await cluster.kubectl(['delete', '--wait=false', '-f', '-'], objects);
  }
});

test.concurrent('a Pod that fits on no node', async (context) => {
  await redis('large', { resources: { requests: { cpu: '1000' } } });
  await names(context, 'redis/large', /Pod large-redis-0: .*Insufficient cpu/, 'Ask for less');
});

test.concurrent('a StorageClass that does not exist', async (context) => {
  await redis('stored', { storage: { size: '1Gi', storageClass: 'fast' } });
  const cause = /PersistentVolumeClaim stored-redis-data: .*"fast" not found/;
  await names(context, 'redis/stored', cause, 'its class exists');
});

test.concurrent('a step that has failed', async (context) => {
  await task('app', { run: 'sleep 9999', migrate: 'echo "cannot sign in with $PASSWORD"; exit 3' });
  await cluster.settles(Task, 'app', 'StepFailed');
  const cause = /Pod app-migrate-\S+ container main exited with code 3/;
  const text = await names(context, 'task/app', cause, 'logs app-migrate-');
  context.expect(text).toMatch(/StatefulSet app +held +it waits for Job app-migrate/);
});

test.concurrent('a probe that fails, and prints a Secret', async (context) => {
  await task('deaf', { run: 'sleep 9999', probe: 'echo "$PASSWORD is wrong"; exit 1' });
  await names(context, 'task/deaf', /Pod deaf-0: Readiness probe failed/, 'logs deaf-0');
  context.expect(await cluster.kubectl(['get', 'events'])).toContain(password);
});

test.concurrent('a viewer gets the cause, and with the Role for it the last passes', async ({ expect }) => {
  await redis('fine');
  await cluster.settles(Redis, 'fine');
  const account = { kind: 'ServiceAccount', name: 'viewer', namespace };
  const bind = (kind: string, name: string, where: string) =>
    cluster.apply({
      apiVersion: 'rbac.authorization.k8s.io/v1',
      kind: 'RoleBinding',
      metadata: { name: `${namespace}-${name}`, namespace: where },
      roleRef: { apiGroup: 'rbac.authorization.k8s.io', kind, name },
      subjects: [account],
    });
  await cluster.request('POST', `/api/v1/namespaces/${namespace}/serviceaccounts`, {
    metadata: { name: 'viewer' },
  });
  await bind('ClusterRole', 'view', namespace);
  await bind('ClusterRole', 'opkit-redis-viewer-role', namespace);
  const kubeconfig = await cluster.kubeconfigFor(account);
  const viewer = connect({ kubeconfig });
  try {
    const before = await until('the bindings', () => whyReport(viewer, 'redis/fine'));
    expect(before).toMatchObject({
      ready: true,
      unread: expect.arrayContaining([`You may not list secrets in ${namespace}`]),
    });
    expect([before.operator, before.passes]).toEqual([undefined, undefined]);

    await bind('Role', 'opkit-why-role', 'opkit-system');
    const { operator, passes } = await until('the passes', async () => {
      const report = await whyReport(viewer, 'redis/fine');
      if (!report.passes) throw new Error(report.unread.join());
      return report;
    });
    expect(operator).toMatchObject({ name: 'opkit', namespace: 'opkit-system', state: 'up' });
    expect((await client.resource(Pod, 'opkit-system').get(operator!.pod!)).status.phase).toBe('Running');
    expect(passes!.at(-1)).toMatchObject({ object: { name: 'fine' }, result: { state: 'ready' } });
  } finally {
    await viewer.close();
  }

  const command = [
    '--import=tsx',
    `${root}cli/main.ts`,
    'why',
    'redis',
    'fine',
    `--kubeconfig=${kubeconfig}`,
  ];
  const { code, stdout } = await runProgram(process.execPath, command);
  console.log(stdout);
  expect([code, stdout]).toEqual([
    0,
    expect.stringMatching(/^Redis \S+fine is ready[^]*Last passes:[^]*-> ready/),
  ]);
});
