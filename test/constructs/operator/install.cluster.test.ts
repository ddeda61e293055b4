import { Testing } from 'cdk8s';
import { OperatorChart } from 'cdk8s-operator-kit/constructs';
import { describe, expect, test } from 'vitest';
import { operator as dailyJob } from '../../../examples/daily-job/operator.js';
import { operator } from '../../../operators/operator.js';
import { foreignCrd } from '../../support/foreign-crds.js';
import { needControllerManager } from '../../support/needs.js';
import { root, startOperator, until } from '../../support/operator.js';
import { usePlane } from '../../support/plane.js';
import { behindService } from '../../runtime/webhooks/site.js';

const plane = usePlane();
const dist = `${root}dist`;
const account = { namespace: 'opkit-system', name: 'opkit-controller-manager', user: '' };
const get = (path: string) => plane.request<any>('GET', path);

async function may(user: string, attributes: object) {
  const kind = 'path' in attributes ? 'nonResourceAttributes' : 'resourceAttributes';
  const path = '/apis/authorization.k8s.io/v1/subjectaccessreviews';
  return (await plane.request<any>('POST', path, { spec: { user, [kind]: attributes } })).status.allowed;
}

// The first round's delete is checked to leave nothing, so the second meets an empty cluster too.
describe.for([
  ['client-side', []],
  ['server-side', ['--server-side']],
] as const)('%s', ([mode, flags]) => {
  test('one apply of dist/ succeeds with no warning, and a second changes nothing', async (context) => {
    if (mode === 'server-side') needControllerManager(context);
    expect(await plane.tryKubectl(['apply', ...flags, '-f', dist])).toMatchObject({ code: 0, stderr: '' });
    // kubectl fails at once on a CRD that has no conditions yet.
    await until(() => plane.kubectl(['wait', '--for=condition=Established', 'crd', '--all']));
    const versions = async () =>
      JSON.parse(await plane.kubectl(['get', '-f', dist, '-o=json'])).items.map(
        ({ kind, metadata }: any) =>
          `${kind} ${metadata.name} ${metadata.generation ?? metadata.resourceVersion}`,
      );
    const before = await versions();
    await plane.kubectl(['apply', ...flags, '-f', dist]);
    expect(await versions()).toEqual(before);
  });

  if (mode === 'client-side') {
    test("the namespace enforces the restricted profile, and the manager's Pod meets it", async () => {
      const { spec } = (await get(`/apis/apps/v1/namespaces/opkit-system/deployments/${account.name}`)).spec
        .template;
      const create = (spec: object) =>
        plane.request('POST', '/api/v1/namespaces/opkit-system/pods?dryRun=All', {
          metadata: { name: 'a' },
          spec,
        });
      await create(spec);
      await expect(create({ ...spec, securityContext: {} })).rejects.toThrow(
        'violates PodSecurity "restricted',
      );
    });

    test('the admin, editor, viewer and metrics roles give what they say', async () => {
      const on = (verb: string, subresource?: string) => ({
        verb,
        group: 'testapp.timd.cn',
        resource: 'redis',
        subresource,
      });
      const questions = [on('list'), on('patch'), on('update', 'status'), { verb: 'get', path: '/metrics' }];
      const answers = {
        'opkit-redis-viewer-role': [true, false, false, false],
        'opkit-redis-editor-role': [true, true, false, false],
        'opkit-redis-admin-role': [true, true, true, false],
        'opkit-metrics-reader': [false, false, false, true],
      };
      for (const [role, expected] of Object.entries(answers)) {
        await plane.kubectl([
          'create',
          'clusterrolebinding',
          role,
          `--clusterrole=${role}`,
          `--user=${role}`,
        ]);
        await expect.poll(() => Promise.all(questions.map((each) => may(role, each)))).toEqual(expected);
        await plane.kubectl(['delete', 'clusterrolebinding', role]);
      }
    });
  }

  test('with the samples reconciled and the operator gone, kubectl delete finishes', async (context) => {
    needControllerManager(context);
    const args = ['--leader-elect', await behindService(plane, account)];
    const running = await startOperator(plane, operator, account, { args });
    const samples = `${dist}/samples`;
    await until(() => plane.kubectl(['apply', ...flags, '-f', samples]));
    const unseen = async () => {
      const found = JSON.parse(await plane.kubectl(['get', '-f', samples, '-o=json']));
      return (found.items ?? [found]).filter(
        ({ kind, status }: any) =>
          operator.controllers.some((each) => each.kind.kind === kind) && !status?.conditions,
      );
    };
    await expect.poll(unseen).toEqual([]);
    expect((await get('/apis/coordination.k8s.io/v1/namespaces/opkit-system/leases')).items).toHaveLength(1);
    // Its Pod is among the first things to go.
    await running.stop();

    // On a slow machine, the namespace's own deletion reaches some objects before kubectl does.
    await plane.kubectl(['delete', '-f', dist, '--ignore-not-found', '--timeout=150s']);
    expect(await plane.kubectl(['get', '-f', dist, '--ignore-not-found', '-o=name'])).toBe('');
  });
});

test('the API server accepts every optional part, and watched namespaces bound the rights', async (context) => {
  await plane.installCrds(await foreignCrd(context, 'ServiceMonitor'));
  const watched = await plane.namespace();
  const chart = new OperatorChart(Testing.app(), 'operator', {
    operator: dailyJob,
    image: 'a:1',
    replicas: 2,
    imagePullSecrets: [{ name: 'pull' }],
    watchNamespaces: [watched],
    serviceMonitor: true,
    networkPolicy: true,
  });
  const input = Testing.synth(chart);
  expect(await plane.tryKubectl(['apply', '--validate=strict', '-f', '-'], { input })).toMatchObject({
    code: 0,
    stderr: '',
  });

  const user = 'system:serviceaccount:daily-job-system:daily-job-controller-manager';
  const where = (group: string, resource: string) =>
    Promise.all(
      [watched, 'daily-job-system', undefined].map((namespace) =>
        may(user, { verb: 'create', group, resource, namespace }),
      ),
    );
  await expect.poll(() => where('batch', 'cronjobs')).toEqual([true, false, false]);
  await expect.poll(() => where('coordination.k8s.io', 'leases')).toEqual([false, true, false]);
});
