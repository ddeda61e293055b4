// What happens between a run's read and its write. A proxy holds the write meanwhile.
import { apply } from 'cdk8s-operator-kit/apply';
import { describe, expect, onTestFinished, test } from 'vitest';
import { startFaultProxy, type Seen } from '../support/fault-proxy.js';
import { usePlane } from '../support/plane.js';
import { actions, clientFor, configMap, deployment, lookUp, secret, useClient } from './support.js';

const plane = usePlane({ controllerManager: false });
const client = useClient(plane);
const kindsKey = 'applyset.kubernetes.io/contains-group-kinds';

async function site(options: object = {}) {
  const namespace = await plane.namespace();
  const run = async (through: any, source: any, more: object) =>
    actions(await apply(through, source, { namespace, ...options, ...more }));
  return {
    namespace,
    core: `/api/v1/namespaces/${namespace}`,
    put: (source: any, more = {}) => run(client(), source, more),
    /** Starts a run, and resolves once its first request that matches is held. The result lets it go on. */
    async startUntil(when: (seen: Seen) => boolean, source: any, more = {}) {
      const proxy = await startFaultProxy(plane);
      onTestFinished(() => proxy.close());
      let forward: (() => void) | undefined;
      proxy.inject(when, (exchange) => (forward = exchange.forward), 1);
      const outcome = run(clientFor(proxy.kubeconfig(plane.kubeconfig)), source, more).catch(String);
      await expect.poll(() => forward).toBeDefined();
      return () => (forward!(), outcome);
    },
  };
}

const writeOf = (name: string) => (seen: Seen) => seen.write && seen.path.endsWith(`/${name}`);

describe('a member of a kind that another run drops from the record is still pruned later', () => {
  const pruning = { applySet: 'set', prune: true };
  const [kept, late] = [configMap('kept'), deployment('late')];

  test.for(['kind', 'namespace'])('when it is created after the %s was dropped', async (what) => {
    const { put, startUntil, core } = await site(pruning);
    const member = what === 'kind' ? late : configMap('late', {}, { namespace: await plane.namespace() });
    await put(kept);
    const finish = await startUntil(writeOf('late'), [kept, member], { prune: false });
    await put(kept);
    expect((await lookUp(plane, `${core}/secrets/set`)).metadata.annotations).toMatchObject({
      [kindsKey]: 'ConfigMap',
      'applyset.kubernetes.io/additional-namespaces': '',
    });
    expect(await finish()).toEqual({ kept: 'unchanged', late: 'created' });
    expect(await put(kept)).toEqual({ kept: 'unchanged', late: 'pruned' });
  });

  test('when it is created after that run has listed, and before it narrows', async () => {
    const { put, startUntil } = await site(pruning);
    await put(kept);
    const create = await startUntil(writeOf('late'), [kept, late], { prune: false });
    const narrow = await startUntil(writeOf('set'), kept);
    expect(await create()).toEqual({ kept: 'unchanged', late: 'created' });
    expect(await narrow()).toEqual({ kept: 'unchanged' });
    expect(await put(kept)).toEqual({ kept: 'unchanged', late: 'pruned' });
  });

  test('when it is created while that run deletes', async () => {
    const { put, startUntil } = await site(pruning);
    await put([kept, deployment('old')]);
    const prune = await startUntil(writeOf('old'), kept, { lockMs: 600_000 });
    await put([kept, late], { prune: false });
    expect(await prune()).toEqual({ kept: 'unchanged', old: 'pruned' });
    expect(await put(kept)).toEqual({ kept: 'unchanged', late: 'pruned' });
  });
});

test.for([
  ['now deletes its claims', { spec: { persistentVolumeClaimRetentionPolicy: { whenDeleted: 'Delete' } } }],
  ['has left the set', { metadata: { labels: null } }],
  [
    'was adopted',
    {
      metadata: {
        ownerReferences: [{ apiVersion: 'v1', kind: 'Pod', name: 'a', uid: 'a', controller: true }],
      },
    },
  ],
] as const)('a member that %s is not pruned on the earlier decision', async ([, patch]) => {
  const { put, startUntil, namespace } = await site({ applySet: 'set', prune: true, lockMs: 600_000 });
  const path = `/apis/apps/v1/namespaces/${namespace}/statefulsets/db`;
  await put([configMap('kept'), { ...deployment('db'), kind: 'StatefulSet' }]);
  const finish = await startUntil(writeOf('db'), configMap('kept'));
  await plane.request('PATCH', path, patch);
  expect(await finish()).toContain('not deleted, because it changed meanwhile');
  expect(await lookUp(plane, path)).toBeDefined();
});

test.for([true, false])(
  'what kubectl applies meanwhile is taken over like what was there before (server-side: %s)',
  async (serverSide) => {
    const { put, startUntil, core, namespace } = await site({ serverSide });
    if (!serverSide) await put(configMap('c', { a: '0' }));
    const finish = await startUntil(writeOf('c'), configMap('c', { a: '1' }));
    const input = configMap('c', { a: '1', theirs: '1' });
    await plane.kubectl(['apply', '--validate=false', '-n', namespace, '-f', '-'], { input });
    expect(await finish()).toEqual({ c: 'configured' });
    expect((await lookUp(plane, `${core}/configmaps/c`)).data).toEqual({ a: '1' });
  },
);

describe('fields are taken over only as they were seen', () => {
  /** Taking fields over starts with a second read. */
  const secondReadOf = (path: string) => {
    let reads = 0;
    return (seen: Seen) => !seen.write && seen.path === path && ++reads === 2;
  };

  test('an item that is added to a shared list meanwhile stays', async () => {
    const { put, startUntil, core } = await site();
    const path = `${core}/serviceaccounts/app`;
    const pulling = (...names: string[]) => ({ imagePullSecrets: names.map((name) => ({ name })) });
    const account = { apiVersion: 'v1', kind: 'ServiceAccount', metadata: { name: 'app' } };
    await put({ ...account, ...pulling('old') });
    await plane.request('PATCH', path, pulling('old', 'first'));
    const finish = await startUntil(secondReadOf(path), { ...account, ...pulling('new') });
    await plane.request('PATCH', path, pulling('old', 'first', 'second'));
    expect(await finish()).toEqual({ app: 'configured' });
    expect(await lookUp(plane, path)).toMatchObject(pulling('new', 'first', 'second'));
  });

  test.for([
    ['that field is a conflict', { a: 'edited' }, expect.stringMatching(/conflict/i), { a: 'edited' }],
    ['another field is none', { b: 'added' }, { c: 'configured' }, { a: 'new', b: 'added' }],
  ] as const)("while kubectl's field is taken, an edit of %s", async ([, data, outcome, stored]) => {
    const { startUntil, core, namespace } = await site();
    const path = `${core}/configmaps/c`;
    const input = configMap('c', { a: 'old' });
    await plane.kubectl(['apply', '--validate=false', '-n', namespace, '-f', '-'], { input });
    const finish = await startUntil(secondReadOf(path), configMap('c', { a: 'new' }));
    await plane.request('PATCH', path, { data });
    expect(await finish()).toEqual(outcome);
    expect((await lookUp(plane, path)).data).toEqual(stored);
  });

  test.for(['deleted', 'replaced'])('an object that is %s meanwhile is looked at again', async (what) => {
    const { put, startUntil, core } = await site();
    const path = `${core}/configmaps/c`;
    const old = () => put(configMap('c', { old: '1' }), { serverSide: false });
    await old();
    const finish = await startUntil(secondReadOf(path), configMap('c'));
    await plane.request('DELETE', path);
    if (what === 'replaced') await old();
    expect(await finish()).toEqual({ c: what === 'replaced' ? 'configured' : 'created' });
    expect((await lookUp(plane, path)).data).toEqual({ a: '1' });
  });
});

test.for([
  [
    'undoes its rollout fails, and prunes nothing',
    [{ op: 'replace', path: '/spec/template/spec/containers/0/image', value: 'main:1' }],
    expect.stringContaining('its Pod template was changed meanwhile'),
  ],
  [
    'scales and restarts it goes on',
    { spec: { replicas: 1, template: { metadata: { annotations: { restartedAt: 'now' } } } } },
    { web: 'configured', old: 'pruned' },
  ],
] as const)('a wait for a workload during which someone %s', async ([, patch, outcome]) => {
  const { put, startUntil, namespace } = await site({ applySet: 'set', prune: true, lockMs: 600_000 });
  const path = `/apis/apps/v1/namespaces/${namespace}/deployments/web`;
  const web = deployment('web');
  web.spec.replicas = 2;
  web.spec.template.metadata.annotations = {};
  await put([web, configMap('old')]);
  web.spec.template.spec.containers[0].image = 'main:2';
  let reads = 0;
  const isPoll = (seen: Seen) => !seen.write && seen.path === path && ++reads === 2;
  const finish = await startUntil(isPoll, web, { wait: true });
  const { metadata, spec } = await plane.request<any>('PATCH', path, patch);
  const counts = ['replicas', 'updatedReplicas', 'readyReplicas', 'availableReplicas'];
  const status = Object.fromEntries(counts.map((name) => [name, spec.replicas]));
  await plane.request('PATCH', `${path}/status`, {
    status: { ...status, observedGeneration: metadata.generation },
  });
  expect(await finish()).toEqual(outcome);
});

test('an object that is deleted meanwhile is not reported as applied', async () => {
  const { put, startUntil, core } = await site();
  const held = (key: string) => ({
    ...secret('s', { key }),
    metadata: { name: 's', finalizers: ['example.com/hold'] },
  });
  await put(held('old'));
  const finish = await startUntil(writeOf('s'), held('new'));
  await plane.request('DELETE', `${core}/secrets/s`);
  expect(await finish()).toContain('it is still being deleted');
});

describe('waiting for a Job that its TTL deletes at once', () => {
  const template = { spec: { restartPolicy: 'Never', containers: [{ name: 'main', image: 'main:1' }] } };
  const job = { apiVersion: 'batch/v1', kind: 'Job', metadata: { name: 'once' } };
  const time = '2024-01-01T00:00:00Z';
  const ended = (...types: string[]) => ({
    startTime: time,
    conditions: types.map((type) => ({ type, status: 'True', message: 'the Job says so' })),
  });

  test.for([
    [
      'completes',
      0,
      { ...ended('SuccessCriteriaMet', 'Complete'), completionTime: time },
      { once: 'created' },
    ],
    [
      'completes later',
      2,
      { ...ended('SuccessCriteriaMet', 'Complete'), completionTime: time },
      { once: 'created' },
    ],
    ['fails', 0, ended('FailureTarget', 'Failed'), expect.stringContaining('the Job says so')],
    ['is deleted unfinished', 0, {}, expect.stringContaining('it was deleted before it was ready')],
  ] as const)('tells that it %s', async ([, polls, status, expected]) => {
    const { startUntil, namespace } = await site({ wait: true });
    const path = `/apis/batch/v1/namespaces/${namespace}/jobs/once`;
    // The first read comes before the apply.
    let reads = 0;
    const finish = await startUntil((seen) => !seen.write && seen.path === path && reads++ > polls, {
      ...job,
      spec: { template, ttlSecondsAfterFinished: 0 },
    });
    await plane.request('PATCH', `${path}/status`, { status });
    // As the TTL controller and the garbage collector do.
    await plane.request('DELETE', path, { propagationPolicy: 'Foreground' });
    await plane.request('PATCH', path, { metadata: { finalizers: null } });
    expect(await finish()).toEqual(expected);
  });
});
