// One kind through its releases: v1alpha1 alone, both versions, v1alpha1 not served, v1 alone.
import { execFile } from 'node:child_process';
import { defineController, defineKind, defineOperator, ready, z } from 'cdk8s-operator-kit';
import { afterAll, expect, test } from 'vitest';
import { migrate } from '../../../cli/migrate.js';
import { DailyJob } from '../../../examples/daily-job/kind.js';
import { operator } from '../../../examples/daily-job/operator.js';
import { connect } from '../../../src/client/client.js';
import { installOperator, root, startOperator, until, type Account } from '../../support/operator.js';
import { usePlane } from '../../support/plane.js';
import { behindService, serviceAddress, startReplica } from './site.js';

const plane = usePlane({ controllerManager: false });
const name = 'dailyjobs.jobs.example.com';
const crdPath = `/apis/apiextensions.k8s.io/v1/customresourcedefinitions/${name}`;
const jobs = (version: string, namespace = 'default') =>
  `/apis/jobs.example.com/${version}/namespaces/${namespace}/dailyjobs`;
const job = (version: string, name: string, spec: object, namespace = 'default') => ({
  apiVersion: `jobs.example.com/${version}`,
  kind: 'DailyJob',
  metadata: { name, namespace },
  spec: { image: 'backup:1', ...spec },
});
const get = (path: string) => plane.request<any>('GET', path);
const storedVersions = async () => (await get(crdPath)).status.storedVersions;
const contents = async () =>
  (await get('/apis/jobs.example.com/v1/dailyjobs')).items.map(({ metadata, spec, status }: any) => {
    const { resourceVersion, managedFields, ...rest } = metadata;
    return { metadata: rest, spec, status };
  });

function opkitMigrate(...args: string[]): Promise<{ code: unknown; stdout: string; stderr: string }> {
  const argv = ['--import=tsx', 'cli/main.ts', 'migrate', `--kubeconfig=${plane.kubeconfig}`, ...args];
  return new Promise((resolve) =>
    execFile(process.execPath, argv, { cwd: root }, (error, stdout, stderr) =>
      resolve({ code: error?.code ?? 0, stdout, stderr }),
    ),
  );
}

const oldCount = 40;
let account: Account;
let other: string;
let running: { stop(): Promise<unknown> };
afterAll(() => running?.stop());

plane.beforeAll(async () => {
  const spec = z.object({ image: z.string(), time: z.string() });
  const first = defineKind({ group: DailyJob.group, version: 'v1alpha1', kind: 'DailyJob', spec });
  await installOperator(plane, defineOperator({ name: operator.name, controllers: [], kinds: [first] }));
  other = await plane.namespace();
  const input = Array.from({ length: oldCount }, (_, index) =>
    job('v1alpha1', `old-${index}`, { time: `03:${10 + index}` }, index % 2 ? other : 'default'),
  );
  await plane.kubectl(['apply', '--server-side', '--field-manager=old-client', '-f', '-'], { input });
  account = await installOperator(plane, operator, { replicas: 2, watchNamespaces: ['default'] });
});

test('a Pod is ready before it can list, as only then is it asked to convert', async () => {
  // Its controller has a handle from before withVersion, which knows of no conversion.
  const hub = defineKind({ group: DailyJob.group, version: 'v1', kind: 'DailyJob', spec: z.object({}) });
  const controllers = [defineController(hub, { reconcile: () => ready() })];
  const upgraded = defineOperator({ ...operator, controllers });
  const args = ['--namespace=default', '--webhook-bind-address=127.0.0.1:0'];
  const { manager, stop } = await startOperator(plane, upgraded, account, { args });
  const readyz = new URL('/readyz', manager.endpoints.health!.url);
  await expect.poll(async () => (await fetch(readyz)).status).toBe(200);
  await expect(get(jobs('v1'))).rejects.toThrow('conversion webhook');
  await stop();
});

test('after the upgrade, what was stored as v1alpha1 is reconciled as v1', async () => {
  const args = ['--leader-elect', '--namespace=default', await behindService(plane, account)];
  const started = await startOperator(plane, operator, account, { args });
  running = started;
  await expect.poll(async () => (await get(`${jobs('v1')}/old-2`)).status?.schedule).toBe('12 3 * * *');
  expect((await get('/apis/batch/v1/namespaces/default/cronjobs/old-2')).spec.schedule).toBe('12 3 * * *');
  expect((await get(`${jobs('v1')}/old-2`)).spec).toEqual({ image: 'backup:1', at: { hour: 3, minute: 12 } });
  expect((await get(`${jobs('v1alpha1')}/old-2`)).status.conditions[0].type).toBe('Ready');
  expect(await storedVersions()).toEqual(['v1alpha1', 'v1']);
});

test('a client of the old version is warned', async () => {
  const input = job('v1alpha1', 'late', { time: '23:05' });
  const { code, stderr } = await plane.tryKubectl(['apply', '-f', '-'], { input });
  expect(code).toBe(0);
  expect(stderr).toContain('Warning: jobs.example.com/v1alpha1 DailyJob is deprecated; use v1');
  expect((await get(`${jobs('v1')}/late`)).spec.at).toEqual({ hour: 23, minute: 5 });
});

test("an old client's edit keeps the field that it cannot see", async () => {
  await plane.request('POST', jobs('v1'), job('v1', 'zoned', { at: { hour: 1 }, timeZone: 'Europe/Oslo' }));
  await plane.request('PATCH', `${jobs('v1alpha1')}/zoned`, { spec: { time: '02:30' } });
  const { metadata, spec } = await get(`${jobs('v1')}/zoned`);
  expect(spec).toMatchObject({ at: { hour: 2, minute: 30 }, timeZone: 'Europe/Oslo' });
  expect(metadata.annotations).toBeUndefined();
});

test("the hub's webhook judges the old version too", async () => {
  const annotations = { 'jobs.example.com/time-zone': 'Mars/Olympus' };
  await expect(
    plane.request('PATCH', `${jobs('v1alpha1')}/zoned`, { metadata: { annotations } }),
  ).rejects.toThrow('spec.timeZone is Mars/Olympus');
});

test('migrate changes nothing while the webhook is down, and says why', async () => {
  await running.stop();
  const { code, stderr } = await opkitMigrate(name, 'nothings.example.com');
  expect(code).toBe(1);
  expect(stderr).toContain('conversion webhook');
  expect(stderr).toContain('opkit: The cluster has no CRD nothings.example.com');
  expect(await storedVersions()).toEqual(['v1alpha1', 'v1']);
});

async function serve() {
  const address = await serviceAddress(plane, account);
  running = await startReplica(await plane.kubeconfigFor(account), operator, { address });
  await until(() => get(jobs('v1alpha1')));
}

test('migrate can be tried, interrupted and run again, and changes no content', async () => {
  await serve();
  const before = await contents();
  const total = oldCount + 2;
  expect(before).toHaveLength(total);
  expect((await opkitMigrate(name, '--dry-run')).stdout).toBe(
    `${name}: would rewrite ${total} objects as v1, and would remove v1alpha1 from storedVersions\n`,
  );
  expect(await storedVersions()).toEqual(['v1alpha1', 'v1']);

  const client = connect({ kubeconfig: plane.kubeconfig });
  const onProgress = (done: number) => void (done === 5 && client.close());
  await expect(migrate(client, name, { onProgress })).rejects.toThrow();
  expect(await storedVersions()).toEqual(['v1alpha1', 'v1']);

  expect(await opkitMigrate(name)).toMatchObject({
    code: 0,
    stdout: `${name}: rewrote ${total} objects as v1, and removed v1alpha1 from storedVersions\n`,
  });
  expect(await storedVersions()).toEqual(['v1']);
  // With no webhook, only what etcd holds as v1 can be read.
  await running.stop();
  expect(await contents()).toEqual(before);
  expect((await opkitMigrate(name)).stdout).toBe(`${name}: all objects are stored as v1 already\n`);
});

test('once the old version is not served, migrate clears the way to remove it', async () => {
  await serve();
  const index = (await get(crdPath)).spec.versions.findIndex((each: any) => each.name === 'v1alpha1');
  await plane.request('PATCH', crdPath, [
    { op: 'replace', path: `/spec/versions/${index}/served`, value: false },
  ]);
  const before = await contents();
  expect((await opkitMigrate(name)).code).toBe(0);
  const { items } = await get('/apis/jobs.example.com/v1/dailyjobs');
  expect(JSON.stringify(items.map(({ metadata }: any) => metadata.managedFields))).not.toContain('v1alpha1');

  await plane.request('PATCH', crdPath, [
    { op: 'remove', path: `/spec/versions/${index}` },
    { op: 'remove', path: '/spec/conversion' },
  ]);
  await until(async () => JSON.stringify(await contents()) === JSON.stringify(before));
  const input = [job('v1', 'old-0', { at: { hour: 9 } }), job('v1', 'old-1', { at: { hour: 9 } }, other)];
  await plane.kubectl(['apply', '--server-side', '--force-conflicts', '-f', '-'], { input });
  expect((await get(`${jobs('v1', other)}/old-1`)).spec.at.hour).toBe(9);
});

test('an object that cannot be written is named, and keeps storedVersions as it is', async () => {
  const kind = defineKind({ group: 'held.example.com', version: 'v1', kind: 'Note', spec: z.object({}) });
  const crd: any = kind.crd();
  await plane.installCrds(crd);
  const notes = '/apis/held.example.com/v1/namespaces/default/notes';
  for (const name of ['free', 'held']) {
    const metadata = { name, labels: { state: name } };
    await plane.request('POST', notes, { apiVersion: kind.apiVersion, kind: 'Note', metadata, spec: {} });
  }
  const [v1] = crd.spec.versions;
  crd.spec.versions = [
    { ...v1, storage: false },
    { ...v1, name: 'v2' },
  ];
  await plane.installCrds(crd);
  const webhook = {
    name: 'held.example.com',
    admissionReviewVersions: ['v1'],
    sideEffects: 'None',
    clientConfig: { service: { namespace: 'default', name: 'absent' } },
    objectSelector: { matchLabels: { state: 'held' } },
    rules: [{ apiGroups: [kind.group], apiVersions: ['*'], resources: ['notes'], operations: ['UPDATE'] }],
  };
  await plane.request('POST', '/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations', {
    metadata: { name: 'held' },
    webhooks: [webhook],
  });
  await until(() => plane.request('PATCH', `${notes}/held?dryRun=All`, {}).then(() => false, Boolean));

  const { code, stderr } = await opkitMigrate(crd.metadata.name);
  expect(code).toBe(1);
  expect(stderr).toMatch(
    /1 of 2 objects were refused, so storedVersions is unchanged.*\n {2}Note default\/held: /,
  );
  expect((await get(crdPath.replace(name, crd.metadata.name))).status.storedVersions).toEqual(['v1', 'v2']);
});
