// What `opkit why` learns of the operator itself.
import { connect as dial } from 'node:net';
import { Duplex } from 'node:stream';
import * as kinds from 'cdk8s-operator-kit/client';
import { describe, expect, onTestFinished, test } from 'vitest';
import { askForPasses } from '../../../cli/why/passes.js';
import { until } from '../../support/operator.js';
import {
  account,
  admin,
  causeOf,
  create,
  home,
  lines,
  namespace,
  plane,
  readsTasks,
  running,
  Task,
  user,
} from './site.js';
import { whyReport } from './support.js';

const deployment = `/apis/apps/v1/namespaces/${home}/deployments/tasks-controller-manager`;

plane.beforeAll(async () => {
  for (const name of ['fine', 'still']) await create(name, { colour: 'green' }, 'Reconciled');
});

test('the passes are given to the account that is meant for it, which can do nothing else', async () => {
  const tokenOf = async (namespace: string, name: string) =>
    (
      await plane.request<any>('POST', `/api/v1/namespaces/${namespace}/serviceaccounts/${name}/token`, {
        spec: {},
      })
    ).status.token;
  const { port } = new URL(running.manager.endpoints.metrics!.url);
  const ask = (token: string) => {
    const socket = dial(Number(port), '127.0.0.1');
    const path = '/passes?resource=tasks.test.example.com&namespace=default&name=fine';
    // A plain stream, as a port-forward is.
    const stream = Duplex.from({ readable: socket, writable: socket });
    return askForPasses(stream, path, token, AbortSignal.timeout(60_000)).finally(() => stream.destroy());
  };
  expect((await ask(await tokenOf(home, 'tasks-why'))).at(-1)).toMatchObject({ result: { state: 'ready' } });
  await expect(ask(await tokenOf(namespace, 'default'))).rejects.toThrow(
    'the operator answers 403 Forbidden',
  );
  const borrowed = kinds.connect({
    kubeconfig: await plane.kubeconfigFor({ namespace: home, name: 'tasks-why' }),
  });
  onTestFinished(() => borrowed.close());
  await expect(borrowed.resource(kinds.Pod).list()).rejects.toThrow('forbidden');
});

describe('the operator', () => {
  test('is found where the user says, if that cannot be looked up', async () => {
    const client = await user('guest', [readsTasks], [{ namespace: home, role: 'tasks-why-role' }]);
    expect((await whyReport(client, 'task/fine')).operator).toBeUndefined();
    await expect
      .poll(async () => (await whyReport(client, 'task/fine', { operatorNamespace: home })).operator)
      .toMatchObject({ name: 'tasks', namespace: home, state: 'up' });
  });

  test('is not mistaken for a Deployment that bears its labels', async () => {
    const {
      metadata: { name, labels },
      spec,
    } = await plane.request<any>('GET', deployment);
    await plane.request('POST', '/api/v1/namespaces', { metadata: { name: 'tasks-system' } });
    await admin
      .resource(kinds.Deployment, 'tasks-system')
      .create({ metadata: { name, labels }, spec: { ...spec, replicas: 0 } });
    expect((await whyReport(admin, 'task/fine')).operator).toMatchObject({ namespace: home, state: 'up' });
  });

  test('may not watch the namespace', async () => {
    const path = '/spec/template/spec/containers/0/args';
    await plane.request('PATCH', deployment, [{ op: 'add', path: `${path}/0`, value: '--namespace=a,b' }]);
    onTestFinished(() => plane.request('PATCH', deployment, [{ op: 'remove', path: `${path}/0` }]));
    expect(await causeOf('task/fine')).toMatchObject({
      reason: 'NotWatched',
      message: expect.stringContaining('a, b'),
    });
  });

  test('may lack the right to answer', async () => {
    const path = '/apis/rbac.authorization.k8s.io/v1/clusterroles/tasks-manager-role';
    const { rules } = await plane.request<any>('GET', path);
    const fewer = rules.map((rule: any) => ({
      ...rule,
      resources: rule.resources.map((name: string) => name.replace('tasks/status', 'none')),
    }));
    await plane.request('PATCH', path, { rules: fewer });
    const as = ['auth', 'can-i', 'update', 'tasks', '--subresource=status', `--as=${account.user}`];
    onTestFinished(async () => {
      await plane.request('PATCH', path, { rules });
      await until(async () => (await plane.tryKubectl(as)).code === 0);
    });
    await until(async () => (await plane.tryKubectl(as)).code !== 0);
    await admin.resource(Task).create({ metadata: { name: 'mute' }, spec: {} });
    expect(await causeOf('task/mute')).toMatchObject({
      reason: 'Forbidden',
      message: 'the operator tasks may not update tasks.test.example.com/status',
    });
  });

  test('is down once it has stopped, whatever the status says', async () => {
    await running.stop();
    expect((await lines('task/fine')).slice(0, 2)).toEqual([
      'Task default/fine says that it is ready, but',
      'Cause: the operator tasks in ops is down: no replica holds its Lease',
    ]);
    await plane.request('PATCH', deployment, { spec: { replicas: 0 } });
    onTestFinished(() => plane.request('PATCH', deployment, { spec: { replicas: 1 } }));
    expect((await causeOf('task/fine')).advice).toContain(
      'scale deployment/tasks-controller-manager --replicas=1',
    );
  });

  test('cannot be known to be down by whoever may not look, who is told that the spec is not seen', async () => {
    await admin.resource(Task).patch('fine', { merge: { spec: { colour: 'blue' } } });
    const { causes, unread } = await whyReport(await user('blind', [readsTasks]), 'task/fine');
    expect(causes).toMatchObject([
      { reason: 'Unseen', message: expect.stringContaining('generation 2, and the status is of 1') },
    ]);
    expect(unread).toContain('You may not list deployments.apps in all namespaces');
  });

  test('goes by the renewal of a Lease whose clock is not ours', async () => {
    const leases = admin.resource(kinds.Lease, home);
    let second = 0;
    const renew = () =>
      leases.patch('tasks-leader', {
        merge: {
          spec: {
            holderIdentity: 'far_1',
            renewTime: new Date(++second * 1000).toISOString().replace('Z', '000Z'),
          },
        },
      });
    await renew();
    let report: any;
    void whyReport(admin, 'task/fine').then((given) => (report = given));
    await until(async () => (await renew()) && report);
    expect(report.operator.state).toBe('up');
    expect((await whyReport(admin, 'task/fine')).operator!.state).toBe('down');
    await leases.delete('tasks-leader');
  });

  test("with shards is the replica that the resource's label names", async () => {
    const renewTime = new Date().toISOString().replace('Z', '000Z');
    for (const [name, holderIdentity] of [
      ['one', 'one'],
      ['two', 'two'],
      ['gone', 'shardlease-controller'],
    ]) {
      await admin.resource(kinds.Lease, home).create({
        metadata: { name, labels: { 'alpha.sharding.timebertt.dev/controllerring': 'tasks' } },
        spec: { holderIdentity, renewTime, leaseDurationSeconds: 3600 },
      });
    }
    const assign = async (shard: string) => {
      const labels = { 'shard.alpha.sharding.timebertt.dev/tasks': shard };
      await admin.resource(Task).patch('still', { merge: { metadata: { labels } } });
      return whyReport(admin, 'task/still');
    };
    // Until the flag says so, these Leases are only left over.
    expect((await assign('two')).operator!.state).toBe('down');
    const path = '/spec/template/spec/containers/0/args/-';
    await plane.request('PATCH', deployment, [{ op: 'add', path, value: '--shard-ring=tasks' }]);
    expect((await causeOf('task/fine')).reason).toBe('NoShard');
    expect(await assign('two')).toMatchObject({
      ready: true,
      operator: { message: 'two holds the Lease two' },
    });
    expect((await assign('gone')).causes).toMatchObject([
      { reason: 'OperatorDown', message: expect.stringContaining('replica gone') },
    ]);
  });
});
