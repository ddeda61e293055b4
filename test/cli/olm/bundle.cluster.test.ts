import { ApiObject, Chart, type App } from 'cdk8s';
import { ConfigMap, defineOperator, defineWebhook, Deployment, Pod, RoleBinding } from 'cdk8s-operator-kit';
import { Manifest, OperatorChart } from 'cdk8s-operator-kit/constructs';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { olmBundle } from '../../../cli/olm/bundle.js';
import { bundledVersions } from '../../../cli/olm/channel.js';
import { writePackage } from '../../../cli/packaging/folder.js';
import { DailyJob } from '../../../examples/daily-job/kind.js';
import { operator as dailyJob } from '../../../examples/daily-job/operator.js';
import { operator } from '../../../operators/operator.js';
import type { Operator } from '../../../src/controller/operator.js';
import { scratch, synthesized } from '../project.js';
import { quiet } from '../support.js';
import { startOperator, until } from '../../support/operator.js';
import { usePlane } from '../../support/plane.js';
import { installLikeOlm, objectsIn } from './install.js';

const plane = usePlane({ controllerManager: false });
const folder = scratch();
const get = (path: string) => plane.request<any>('GET', path);

function projectOf(
  operator: Operator,
  props: object = {},
  more?: (chart: OperatorChart, app: App) => unknown,
) {
  return synthesized(operator, (app) => {
    const chart = new OperatorChart(app, 'operator', { operator, image: 'a:1', ...props });
    more?.(chart, app);
  });
}
const modesOf = ({ spec }: any) =>
  spec.installModes.filter((each: any) => each.supported).map((each: any) => each.type);

test('for two target namespaces, the operator works in those with the rights that OLM gives it', async () => {
  const [home, first, second] = await Promise.all([plane.namespace(), plane.namespace(), plane.namespace()]);
  const bundle = olmBundle(projectOf(operator));
  expect(modesOf(objectsIn(bundle).csv)).toHaveLength(4);
  const { account, args } = await installLikeOlm(plane, bundle, home, [first, second]);
  const running = await startOperator(plane, operator, account, { args });

  // Only the webhook makes this cpu acceptable.
  const spec = { elastic_configuration: { cpu: 0.5, memory: '4Gi' } };
  const resource = {
    apiVersion: 'example.my.domain/v1',
    kind: 'MyCustomResource1',
    metadata: { name: 'a' },
    spec,
  };
  const path = `/apis/example.my.domain/v1/namespaces/${first}/mycustomresource1s`;
  await until(() => plane.request('POST', path, resource));
  await expect.poll(async () => (await get(`${path}/a`)).status?.observedGeneration).toBe(1);
  const redis = { apiVersion: 'testapp.timd.cn/v1', kind: 'Redis', metadata: { name: 'a' } };
  await plane.request('POST', `/apis/testapp.timd.cn/v1/namespaces/${second}/redis`, redis);
  await expect
    .poll(async () => (await get(`/apis/apps/v1/namespaces/${second}/statefulsets`)).items)
    .toHaveLength(1);

  expect(JSON.stringify(running.logs)).not.toMatch(/forbidden/i);
  const as = `--as=system:serviceaccount:${home}:${account.name}`;
  expect((await plane.tryKubectl(['auth', 'can-i', 'list', 'secrets', '-n=default', as])).stdout).toBe(
    'no\n',
  );
  await running.stop();
});

test('for all namespaces, it converts and validates with the certificate that OLM mounts, and not cert-manager', async () => {
  const bundle = olmBundle(projectOf(dailyJob, { certManager: true, replicas: 2 }));
  expect(modesOf(objectsIn(bundle).csv)).toEqual(['AllNamespaces']);
  expect([...bundle.files.values()].join()).not.toMatch(/cert-manager|webhook-certificate|runAsUser/);
  const { account, args } = await installLikeOlm(plane, bundle, await plane.namespace(), []);
  await startOperator(plane, dailyJob, account, { args });

  const create = (version: string, name: string, spec: object) =>
    plane.request('POST', `/apis/jobs.example.com/${version}/namespaces/default/dailyjobs`, {
      apiVersion: `jobs.example.com/${version}`,
      kind: 'DailyJob',
      metadata: { name },
      spec: { image: 'a:1', ...spec },
    });
  await until(() => create('v1alpha1', 'old', { time: '03:30' }));
  await expect
    .poll(async () => (await get('/apis/batch/v1/namespaces/default/cronjobs/old')).spec.schedule)
    .toBe('30 3 * * *');
  await expect(create('v1', 'bad', { at: { hour: 1 }, timeZone: 'Mars' })).rejects.toThrow('no time zone');
});

test('another chart goes in whole or not at all, and watchNamespaces gives way to the OperatorGroup', () => {
  const warnings = quiet();
  const project = projectOf(
    dailyJob,
    { watchNamespaces: ['a', 'b'] },
    ({ names: { namespace, manager } }, app) => {
      const [settings, web] = ['settings', 'web'].map((id) => new Chart(app, id, { namespace }));
      for (const chart of [settings!, web!])
        new Manifest(chart, 'map', ConfigMap, { metadata: { name: chart.node.id } });
      new Manifest(settings!, 'view', RoleBinding, {
        metadata: { name: 'view' },
        roleRef: { apiGroup: RoleBinding.group, kind: 'ClusterRole', name: 'view' },
        subjects: [{ kind: 'ServiceAccount', name: manager, namespace }],
      });
      new Manifest(web!, 'web', Deployment, {
        metadata: { name: 'web' },
        spec: { selector: {}, template: {} },
      });
    },
  );
  const { csv, others } = objectsIn(olmBundle(project));
  expect(others.filter(({ kind }) => kind === 'ConfigMap').map(({ metadata }) => metadata)).toEqual([
    { name: 'settings' },
  ]);
  expect(others.find(({ kind }) => kind === 'RoleBinding').subjects).toEqual([
    { kind: 'ServiceAccount', name: 'daily-job-controller-manager' },
  ]);
  expect(csv.spec.install).toEqual(objectsIn(olmBundle(projectOf(dailyJob))).csv.spec.install);
  expect(warnings.mock.calls.flat()).toEqual([
    expect.stringContaining('leaves out web, for its Deployment web'),
    expect.stringContaining('leaves out watchNamespaces'),
  ]);
});

test('what OLM would run otherwise than it is written is refused', () => {
  const hooked = (kind: any, more: object) =>
    projectOf(
      defineOperator({
        name: 'a',
        controllers: dailyJob.controllers,
        webhooks: [defineWebhook(kind, { validate() {}, ...more })],
      }),
    );
  const cases = {
    'its namespaceSelector': hooked(DailyJob, { namespaceSelector: { matchLabels: { a: 'b' } } }),
    'its matchConditions': hooked(DailyJob, { matchConditions: [{ name: 'a', expression: 'true' }] }),
    'use failurePolicy "Ignore"': hooked(Pod, { failurePolicy: 'Fail' }),
    'a shorter name': projectOf(dailyJob, { name: 'a'.repeat(37) }),
    "ConfigMap own: it names the operator's namespace": projectOf(
      dailyJob,
      {},
      (chart) =>
        new Manifest(chart, 'own', ConfigMap, {
          metadata: { name: 'own' },
          data: { home: chart.names.namespace },
        }),
    ),
    'cannot hold PodMonitor': projectOf(
      dailyJob,
      {},
      (chart) =>
        new ApiObject(chart, 'monitor', { apiVersion: 'monitoring.coreos.com/v1', kind: 'PodMonitor' }),
    ),
    'with no "+"': { ...projectOf(dailyJob), packageJson: { version: '1.0.0+build' } },
  };
  for (const [message, project] of Object.entries(cases)) expect(() => olmBundle(project)).toThrow(message);
});

test('the channel entry upgrades from each earlier version, and is the only head', async () => {
  const project = projectOf(dailyJob);
  const channelOf = async (version: string, ...more: string[]) => {
    const bundle = olmBundle({ ...project, packageJson: { version } }, [
      ...bundledVersions(folder, project),
      ...more,
    ]);
    await writePackage(folder, bundle);
    return parse(bundle.files.get('channel.yaml')!);
  };
  expect(await channelOf('1.9.0')).toEqual({
    schema: 'olm.channel',
    package: 'daily-job',
    name: 'stable',
    entries: [{ name: 'daily-job.v1.9.0', skipRange: '<1.9.0' }],
  });
  await channelOf('1.10.0-rc.1', '1.2.0', '2.0.0');
  for (let round = 0; round < 2; round++)
    expect((await channelOf('1.10.0')).entries).toEqual([
      {
        name: 'daily-job.v1.10.0',
        replaces: 'daily-job.v1.10.0-rc.1',
        skips: ['daily-job.v1.9.0', 'daily-job.v1.2.0'],
        skipRange: '<1.10.0',
      },
    ]);
  await expect(channelOf('1.10.0', 'v1')).rejects.toThrow('--replaces is "v1"');
});
