// One installation of this project, from its CRDs to its removal. The tests run in order.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { ApiObject, Chart, Testing } from 'cdk8s';
import { defineKind, defineOperator, ValidatingWebhookConfiguration, z } from 'cdk8s-operator-kit';
import { apply, readManifests } from 'cdk8s-operator-kit/apply';
import { OperatorChart } from 'cdk8s-operator-kit/constructs';
import { afterEach, describe, expect, test, vi } from 'vitest';
import { deploy, type DeployFlags } from '../../../cli/deploy/deploy.js';
import { refuseIfUnguarded } from '../../../cli/guards.js';
import { operator as reference } from '../../../operators/operator.js';
import { Redis } from '../../../operators/redis/kind.js';
import { writerAs, writerIn } from '../../runtime/webhooks/writers.js';
import { storedForms } from '../../../cli/installation.js';
import { operator as dailyJob } from '../../../examples/daily-job/operator.js';
import { newProject, quiet, useSource } from '../support.js';
import { isGuard } from '../../../src/controller/authorize-path.js';
import { needControllerManager, needProgram } from '../../support/needs.js';
import { usePlane } from '../../support/plane.js';
import { claim, configMap, folderOf, lookUp, opkit, root, useClient } from '../../apply/support.js';

const plane = usePlane();
const client = useClient(plane);
const crds = async () =>
  (await lookUp(plane, '/apis/apiextensions.k8s.io/v1/customresourcedefinitions')).items.map(
    ({ metadata }: any) => metadata.name,
  );
const manager = (namespace: string) =>
  lookUp(plane, `/apis/apps/v1/namespaces/${namespace}/deployments/opkit-controller-manager`);
const dist = join(root, 'dist');
const committed = () =>
  readdirSync(dist, { recursive: true, withFileTypes: true })
    .filter((each) => each.isFile())
    .map(({ parentPath, name }) => readFileSync(join(parentPath, name), 'utf8'));

test("install applies the CRDs and the checks of writers' rights, from any folder of the project", async () => {
  await expect(refuseIfUnguarded(client(), reference)).rejects.toThrow(
    /lacks the webhook spec\..* Run "opkit install"/,
  );
  const { code, stdout } = await opkit(plane, ['install'], { cwd: join(root, 'docs') });
  expect(code).toBe(0);
  expect(stdout).toMatch(
    /^(customresourcedefinition.apiextensions.k8s.io\/\S+ created\n)+validatingwebhook\S+ created\n$/,
  );
  const wanted = (await readManifests(dist)).filter(
    ({ object }) => object.kind === 'CustomResourceDefinition',
  );
  expect(await crds()).toEqual(wanted.map(({ object }) => object.metadata.name).sort());
  await refuseIfUnguarded(client(), reference);
  const writer = await writerIn(plane, 'default', [], [['create', Redis]]);
  await expect
    .poll(() => writer.create(Redis, { image: 'mine' }))
    .toContain('"spec.image.needs-create-pods.');
  expect(await writer.create(Redis, {})).toBe('');
  expect(await writerAs(plane.kubeconfig, 'default').create(Redis, { image: 'mine' })).toBe('');
  await expect(refuseIfUnguarded(writer.client, reference)).rejects.toThrow('Cannot tell whether');
});

test('uninstall names the cluster and what would be lost, and deletes only after a yes', async (context) => {
  needProgram(context, 'python3');
  const samples = (await readManifests(join(dist, 'samples'))).map(({ object }) => object);
  const sample = samples.find(({ kind }) => kind === 'MyCustomResource1')!;
  await plane.kubectl(['create', '-f', '-'], {
    input: { ...sample, metadata: { name: 'precious', namespace: 'default' } },
  });
  const before = await crds();

  const unasked = await opkit(plane, ['uninstall'], { input: 'y\n' });
  expect(unasked.code).toBe(1);
  expect(unasked.stderr).toContain(`(${plane.url}):`);
  expect(unasked.stderr).toContain('with 1 resource (default/precious)');
  expect(unasked.stderr).toContain('pass --yes');
  expect(await opkit(plane, ['uninstall'], { terminal: true, input: '\n' })).toMatchObject({
    code: 1,
    stdout: expect.stringContaining('[y/N]'),
  });
  expect(await crds()).toEqual(before);

  expect(await opkit(plane, ['uninstall'], { terminal: true, input: 'y\n' })).toMatchObject({ code: 0 });
  expect(await crds()).toEqual([]);
  expect(await plane.kubectl(['get', 'validatingwebhookconfigurations', '-o', 'name'])).not.toContain(
    'opkit',
  );
});

test('deploy uses the image and namespace given, and leaves dist/ alone', async () => {
  const before = committed();
  expect(await opkit(plane, ['deploy', '--image', 'demo:2', '-n', 'ours'])).toMatchObject({
    code: 0,
  });
  expect((await manager('ours')).spec.template.spec.containers[0].image).toBe('demo:2');
  expect(committed()).toEqual(before);
});

test('undeploy refuses the wrong namespace, and in the right one removes all but that namespace', async (context) => {
  needControllerManager(context);
  expect(await opkit(plane, ['undeploy', '--yes'])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('pass --namespace ours'),
  });
  expect(await opkit(plane, ['undeploy', '--yes', '-n', 'ours'])).toMatchObject({ code: 0 });
  const { metadata } = await lookUp(plane, '/api/v1/namespaces/ours');
  expect([metadata.labels, metadata.deletionTimestamp]).toEqual([
    { 'kubernetes.io/metadata.name': 'ours' },
    undefined,
  ]);
  const kinds =
    'crd,ns,clusterroles,clusterrolebindings,validatingwebhookconfigurations,mutatingwebhookconfigurations';
  expect(await plane.kubectl(['get', kinds, '-l', 'app.kubernetes.io/name=opkit', '-o', 'name'])).toBe('');
});

test('a namespace that was there before is neither changed nor deleted, and the CRDs can be kept', async () => {
  const shared = await plane.namespace('shared');
  const before = await lookUp(plane, `/api/v1/namespaces/${shared}`);
  expect(await opkit(plane, ['deploy', '--image', 'demo:2', '-n', shared])).toMatchObject({ code: 0 });
  const installed = await crds();
  const record = `/api/v1/namespaces/${shared}/configmaps/opkit-deployed`;
  expect(await lookUp(plane, record)).toBeDefined();
  expect(await opkit(plane, ['undeploy', '--yes', '--keep-crds', '-n', shared])).toMatchObject({ code: 0 });
  expect([await manager(shared), await lookUp(plane, record), await crds()]).toEqual([
    undefined,
    undefined,
    installed,
  ]);
  const { webhooks } = await client().resource(ValidatingWebhookConfiguration).get('opkit-webhooks');
  expect(new Set(webhooks!.map(isGuard))).toEqual(new Set([true]));
  expect(await opkit(plane, ['undeploy', '--yes', '-n', shared])).toMatchObject({ code: 0 });
  expect([await lookUp(plane, `/api/v1/namespaces/${shared}`), await crds()]).toEqual([before, []]);
});

test("they work in a user's project", async () => {
  quiet();
  const cwd = await newProject();
  useSource(cwd);
  expect((await opkit(plane, ['install'], { cwd })).stderr).toContain('The project has no CRDs');
  expect(await opkit(plane, ['deploy', '--image', 'demo:2', '--prune'], { cwd })).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('deployment.apps/demo-controller-manager created'),
  });
  expect(await opkit(plane, ['run'], { cwd })).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('-n demo-system scale deployment/demo-controller-manager --replicas=0'),
  });
  expect(await opkit(plane, ['undeploy', '--yes'], { cwd })).toMatchObject({
    code: 0,
    stderr: expect.stringContaining('Namespace demo-system, and everything in it'),
    stdout: expect.stringContaining('deployment.apps "demo-controller-manager" deleted'),
  });
});

test('an empty image or context, or a folder that is no project, gives a message', async () => {
  expect(await opkit(plane, ['deploy', '--image='])).toMatchObject({
    code: 1,
    stderr: 'opkit: --image is empty\n',
  });
  for (const command of ['uninstall', 'run'])
    expect(await opkit(plane, [command, '--context='])).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('--context is empty'),
    });
  expect((await opkit(plane, ['install'], { cwd: folderOf({}) })).stderr).toMatch(
    /^opkit: .* is not in a project.*\n$/,
  );
});

describe('deploy --prune', () => {
  afterEach(() => vi.restoreAllMocks());

  /** A project's objects under a name of their own. `full` has all that is later taken out of main.ts. */
  function project(name: string, full: boolean, props: object = {}): any[] {
    const app = Testing.app();
    const operator = defineOperator({ name, controllers: [], kinds: full ? [Gadget(name)] : [] });
    const chart = new OperatorChart(app, 'operator', {
      operator,
      image: 'a:1',
      networkPolicy: full,
      replicas: full ? 2 : 1,
      ...props,
    });
    if (full) {
      new ApiObject(chart, 'claim', claim('data'));
      new ApiObject(
        new Chart(app, 'mine', { namespace: chart.names.namespace }),
        'map',
        configMap('unlabelled'),
      );
    }
    return JSON.parse(JSON.stringify(app.charts.flatMap((each) => each.toJson())));
  }
  const Gadget = (name: string) =>
    defineKind({ group: `${name}.example.com`, version: 'v1', kind: 'Gadget', spec: z.object({}) });
  const idOf = ({ kind, metadata, name = metadata.name }: any) => `${kind}/${name}`;

  /** Gives the objects by what became of them. */
  async function deployed(objects: any[], flags: Partial<DeployFlags> = {}) {
    quiet();
    vi.spyOn(process.stdout, 'on').mockReturnThis();
    const printed = vi.spyOn(process.stdout, 'write').mockReturnValue(true);
    await deploy(client(), objects, { image: 'a:1', output: 'json', accept: ['was removed'], ...flags });
    const { results } = JSON.parse(String(printed.mock.lastCall![0]));
    printed.mockRestore();
    const having = (action: string) =>
      results
        .filter((each: any) => each.action === action)
        .map(idOf)
        .sort();
    expect(results.filter(({ action }: any) => action === 'failed')).toEqual([]);
    return { pruned: having('pruned'), spared: having('spared') };
  }
  const stored = async (objects: any[]) =>
    [...(await storedForms(client(), objects)).values()]
      .filter(({ metadata }) => !metadata.deletionTimestamp)
      .map(idOf)
      .sort();

  test('removes what has left main.ts, and data only when it is allowed', async () => {
    const [before, after] = [project('recorded', true), project('recorded', false)];
    await deployed(before);
    const labels = { 'app.kubernetes.io/name': 'recorded' };
    const others = [configMap('recorded-settings', {}, { labels, namespace: 'recorded-system' })];
    await plane.kubectl(['apply', '-f', '-'], { input: others });

    const left = before.filter((each) => !after.some((other) => idOf(other) === idOf(each)));
    const spared = ['CustomResourceDefinition/gadgets.recorded.example.com', 'PersistentVolumeClaim/data'];
    const expected = {
      pruned: left
        .map(idOf)
        .filter((id) => !spared.includes(id))
        .sort(),
      spared,
    };
    expect(expected.pruned).toContain('NetworkPolicy/recorded-controller-manager');
    expect(await deployed(after, { prune: true, dryRun: 'server' })).toEqual(expected);
    expect(await deployed(after)).toEqual({ pruned: [], spared: [] });
    expect(await stored(left)).toHaveLength(left.length);
    expect(await deployed(after, { prune: true })).toEqual(expected);
    expect(await stored(left)).toEqual(spared);

    expect((await deployed(after, { prune: true, allowPrune: ['crds', 'volumes'] })).pruned).toEqual(spared);
    expect(await stored([...after, ...others])).toHaveLength(after.length + others.length);
  });

  test('after kubectl, prunes nothing until one deploy has made a record', async () => {
    const [before, after] = [project('kubectl', false, { networkPolicy: true }), project('kubectl', false)];
    await plane.kubectl(['apply', '-f', '-'], { input: before });
    expect((await deployed(after, { prune: true, dryRun: 'server' })).pruned).toEqual([]);
    expect(console.error).toHaveBeenCalledWith(
      expect.stringContaining('no earlier deploy has made a record'),
    );
    await deployed(before);
    expect((await deployed(after, { prune: true })).pruned).toEqual([
      'NetworkPolicy/kubectl-controller-manager',
    ]);
  });

  test('never prunes a namespace that an earlier record holds', async () => {
    await deployed(project('named', false, { namespace: 'tools', createNamespace: true }));
    const after = project('named', false, { namespace: 'tools' });
    expect(await deployed(after, { prune: true, allowPrune: ['namespaces', 'volumes'] })).toEqual({
      pruned: [],
      spared: ['Namespace/tools'],
    });
  });

  test("another account that main.ts binds can move, though the operator's cannot", async () => {
    const scrapedFrom = (namespace: string, props = {}) => [
      ...project('scraped', false, props),
      {
        apiVersion: 'rbac.authorization.k8s.io/v1',
        kind: 'ClusterRoleBinding',
        metadata: { name: 'scraper', labels: { 'app.kubernetes.io/name': 'scraped' } },
        roleRef: {
          apiGroup: 'rbac.authorization.k8s.io',
          kind: 'ClusterRole',
          name: 'scraped-metrics-reader',
        },
        subjects: [{ kind: 'ServiceAccount', name: 'prometheus', namespace }],
      },
    ];
    await deployed(scrapedFrom('monitoring'));
    await deployed(scrapedFrom('observability'));
    const binding = await lookUp(plane, '/apis/rbac.authorization.k8s.io/v1/clusterrolebindings/scraper');
    expect(binding.subjects).toMatchObject([{ namespace: 'observability' }]);
    await expect(deployed(scrapedFrom('observability', { namespace: 'elsewhere' }))).rejects.toThrow(
      'pass --namespace scraped-system',
    );
  });

  test('on AKS, a deploy takes back the selector that the admissions enforcer has rewritten', async () => {
    const props = { operator: dailyJob, image: 'a:1', watchNamespaces: ['default'] };
    const objects: any[] = JSON.parse(
      JSON.stringify(new OperatorChart(Testing.app(), 'operator', props).toJson()),
    );
    const wanted = objects.find(({ kind }) => kind === 'ValidatingWebhookConfiguration');
    const path = '/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations/daily-job-webhooks';
    const enforce = async () => {
      const live = await lookUp(plane, path);
      if (live.metadata.annotations?.['admissions.enforcer/disabled'] === 'true') return;
      const exclusion = { key: 'kubernetes.azure.com/managedby', operator: 'NotIn', values: ['aks'] };
      live.webhooks[0].namespaceSelector.matchExpressions.push(exclusion);
      await plane.request('PUT', `${path}?fieldManager=admissionsenforcer`, live);
    };
    const unannotated = { ...wanted, metadata: { ...wanted.metadata, annotations: {} } };
    await apply(client(), unannotated);
    await enforce();
    await expect(apply(client(), unannotated)).rejects.toThrow('admissionsenforcer');

    for (let round = 0; round < 2; round++) {
      await deployed(objects);
      await enforce();
      expect((await lookUp(plane, path)).webhooks[0].namespaceSelector).toEqual(
        wanted.webhooks[0].namespaceSelector,
      );
    }
    // With the webhook gone from main.ts, its entry would refuse every write. Those that guard fields stay.
    const operator = defineOperator({ name: dailyJob.name, controllers: dailyJob.controllers });
    const without = new OperatorChart(Testing.app(), 'operator', { ...props, operator }).toJson();
    await deployed(without, { prune: true });
    const { webhooks } = await lookUp(plane, path);
    expect([wanted.webhooks.every(isGuard), webhooks.every(isGuard)]).toEqual([false, true]);
  });
});
