// What plain `kubectl apply` takes and its server-side form does not, or takes to mean something else.
import { randomUUID } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { apply, diff } from 'cdk8s-operator-kit/apply';
import { expect, test } from 'vitest';
import { needControllerManager } from '../support/needs.js';
import { usePlane } from '../support/plane.js';
import { actions, configMap, deployment, failure, lookUp, useClient, widgets } from './support.js';

const plane = usePlane();
const client = useClient(plane);

/** A fixture, without the lines that hold `leaveOut`. */
function fixture(name: string, leaveOut?: string) {
  const lines = readFileSync(new URL(`fixtures/${name}.yaml`, import.meta.url), 'utf8').split('\n');
  return { name, content: lines.filter((line) => !leaveOut || !line.includes(leaveOut)).join('\n') };
}

async function site() {
  const namespace = await plane.namespace();
  const warnings: string[] = [];
  const options = { namespace, onWarning: (message: string) => void warnings.push(message) };
  return {
    options,
    warnings,
    kubectl: (...args: string[]) => plane.kubectl(['-n', namespace, ...args]),
    put: async (source: any, more = {}) =>
      Object.values(actions(await apply(client(), source, { ...options, ...more }))),
    get: async (what: string) =>
      JSON.parse(await plane.kubectl(['-n', namespace, 'get', what, '-o', 'json'])),
  };
}

const containerOf = (object: any) => object.spec.template.spec.containers[0];

test('a repeated variable keeps its last value, with a warning', async () => {
  const { put, get, warnings } = await site();
  expect(await put(fixture('duplicate-env'))).toEqual(['created']);
  expect(containerOf(await get('deploy/twice')).env).toEqual([{ name: 'MODE', value: 'fast' }]);
  expect(warnings).toEqual([expect.stringMatching(/twice: env has MODE more than once/)]);
  expect(await put(fixture('duplicate-env'))).toEqual(['unchanged']);
});

test('a repeated finalizer, or Secret of an account, counts once', async () => {
  const { put, get } = await site();
  const account = {
    apiVersion: 'v1',
    kind: 'ServiceAccount',
    metadata: { name: 'robot', finalizers: ['example.com/a', 'example.com/a'] },
    secrets: [{ name: 'a' }, { name: 'a' }],
  };
  expect([await put(account), await put(account)]).toEqual([['created'], ['unchanged']]);
  expect(await get('sa/robot')).toMatchObject({
    metadata: { finalizers: ['example.com/a'] },
    secrets: [{ name: 'a' }],
  });
});

test('an empty protocol means TCP, and the port is not added again', async () => {
  const { put, get } = await site();
  const web = deployment('web');
  containerOf(web).ports = [{ containerPort: 80, protocol: '' }];
  const service = {
    apiVersion: 'v1',
    kind: 'Service',
    metadata: { name: 'front' },
    spec: { ports: [{ port: 80, protocol: '' }] },
  };
  await put([web, service]);
  expect(await put([web, service])).toEqual(['unchanged', 'unchanged']);
  expect(containerOf(await get('deploy/web')).ports).toEqual([{ containerPort: 80, protocol: 'TCP' }]);
});

test('null means unset', async () => {
  const { put, get } = await site();
  await put([fixture('null-limit'), configMap('holes', { a: '1', b: null })]);
  expect(containerOf(await get('deploy/nolimit')).resources).toEqual({ requests: { cpu: '100m' } });
  expect((await get('cm/holes')).data).toEqual({ a: '1' });
});

test("null over another manager's value is a conflict, and removes it when forced", async () => {
  const { put, get, kubectl } = await site();
  await put(configMap('shared'));
  await kubectl('patch', 'cm/shared', '-p', '{"data":{"b":"theirs"}}');
  const unset = configMap('shared', { a: '1', b: null });
  expect((await failure(put(unset))).message).toContain('.data.b is owned by "kubectl-patch"');
  expect(await put(unset, { forceConflicts: true })).toEqual(['configured']);
  expect((await get('cm/shared')).data).toEqual({ a: '1' });
});

test('a null in a custom resource is a value', async () => {
  const { put, get } = await site();
  const { crd, widget } = widgets('null.example.com');
  await put([crd, widget('free', { values: { limits: null } })]);
  expect((await get('widgets.null.example.com/free')).spec).toEqual({ values: { limits: null } });
});

test('a default that the new value excludes goes, and a diff shows that', async () => {
  const { put, get, options } = await site();
  await put(fixture('to-recreate', 'strategy:'));
  expect((await diff(client(), fixture('to-recreate'), options))[0]!.diff).toMatch(/-\s+rollingUpdate:/);
  expect((await get('deploy/single')).spec.strategy.type).toBe('RollingUpdate');
  expect(await put(fixture('to-recreate'))).toEqual(['configured']);
  expect((await get('deploy/single')).spec.strategy).toEqual({ type: 'Recreate' });
});

test("another manager's field that ours excludes goes only when forced", async () => {
  const { put, get, kubectl } = await site();
  const web = deployment('web');
  containerOf(web).livenessProbe = { tcpSocket: { port: 80 } };
  await put(web);
  const path = '/spec/template/spec/containers/0/livenessProbe';
  await kubectl(
    'patch',
    'deploy/web',
    '--type=json',
    '-p',
    JSON.stringify([{ op: 'replace', path, value: { exec: { command: ['true'] } } }]),
  );
  expect((await failure(put(web))).message).toMatch(/livenessProbe.exec is owned by "kubectl-patch"/);
  await put(web, { forceConflicts: true });
  expect(containerOf(await get('deploy/web')).livenessProbe).not.toHaveProperty('exec');
});

test('`unchanged` leaves the version where it was, also with an empty list', async () => {
  const { put, get } = await site();
  await put(fixture('netpol-empty-list'));
  const before = await get('netpol/open-port');
  expect(await put(fixture('netpol-empty-list'))).toEqual(['unchanged']);
  expect(await get('netpol/open-port')).toEqual(before);
});

test('and with an empty matchLabels, or an empty list in a webhook', async () => {
  const { put } = await site();
  const policy = {
    apiVersion: 'networking.k8s.io/v1',
    kind: 'NetworkPolicy',
    metadata: { name: 'all' },
    spec: { podSelector: { matchLabels: {} }, ingress: [{ from: [{ podSelector: { matchLabels: {} } }] }] },
  };
  const hook = {
    name: 'idle.example.com',
    admissionReviewVersions: ['v1'],
    sideEffects: 'None',
    clientConfig: { service: { name: 'none', namespace: 'default' } },
    rules: [],
    namespaceSelector: { matchLabels: {}, matchExpressions: [] },
  };
  const configurations = ['Mutating', 'Validating'].map((sort) => ({
    apiVersion: 'admissionregistration.k8s.io/v1',
    kind: `${sort}WebhookConfiguration`,
    metadata: { name: sort.toLowerCase() },
    webhooks: [hook],
  }));
  await put([policy, ...configurations]);
  expect(await put([policy, ...configurations])).toEqual(['unchanged', 'unchanged', 'unchanged']);
});

test("an aggregated role's rules are left to the controller manager", async (context) => {
  needControllerManager(context);
  const { put, get } = await site();
  await put(fixture('aggregated-role'));
  await expect
    .poll(async () => (await get('clusterrole/gathered')).rules)
    .toMatchObject([{ resources: ['pods'] }]);
  const before = await get('clusterrole/gathered');
  expect(await put(fixture('aggregated-role'))).toEqual(['unchanged', 'unchanged']);
  expect(await get('clusterrole/gathered')).toEqual(before);
});

test('a classic apply keeps one port for both TCP and UDP', async () => {
  const { put, get } = await site();
  const classic = { serverSide: false };
  const protocols = async () => (await get('svc/resolver')).spec.ports.map(({ protocol }: any) => protocol);
  await put(fixture('classic-tcp-udp', 'name: udp'), classic);
  await put(fixture('classic-tcp-udp'), classic);
  expect(await protocols()).toEqual(['TCP', 'UDP']);
  expect(await put(fixture('classic-tcp-udp'), classic)).toEqual(['unchanged']);
  await put(fixture('classic-tcp-udp', 'name: tcp'), classic);
  expect(await protocols()).toEqual(['UDP']);
});

test('an object that was saved with its managed fields applies', async () => {
  const { put, get, kubectl } = await site();
  await put(configMap('saved'));
  const content = (await kubectl('get', 'cm/saved', '-o', 'yaml', '--show-managed-fields')).replace(
    'a: "1"',
    'a: "2"',
  );
  await put({ name: 'saved', content });
  expect((await get('cm/saved')).data).toEqual({ a: '2' });
});

test('an object that was saved with its UID is created again', async () => {
  const { put, kubectl } = await site();
  await put(configMap('saved'));
  const content = await kubectl('get', 'cm/saved', '-o', 'yaml');
  await kubectl('delete', 'cm/saved');
  expect(await put({ name: 'saved', content })).toEqual(['created']);
});

test('waiting is not held up by a claim that waits for a Pod, or by a suspended Job', async () => {
  const { put } = await site();
  const template = { spec: { restartPolicy: 'Never', containers: [{ name: 'main', image: 'main:1' }] } };
  const job = {
    apiVersion: 'batch/v1',
    kind: 'Job',
    metadata: { name: 'later' },
    spec: { suspend: true, template },
  };
  expect(await put([fixture('wait-lazy-claim'), job], { wait: true, timeoutMs: 0 })).toEqual([
    'created',
    'created',
    'created',
  ]);
  const eager = fixture('wait-lazy-claim', 'volumeBindingMode')
    .content.replaceAll('on-demand', 'at-once')
    .replace('nightly', 'hourly');
  expect(
    (await failure(put({ name: 'eager', content: eager }, { wait: true, timeoutMs: 0 }))).message,
  ).toContain('not bound');
});

test('recreating with "orphan" leaves what the object owns', async (context) => {
  needControllerManager(context);
  const { put, get, options } = await site();
  const set = (serviceName: string) => ({
    ...deployment('db'),
    kind: 'StatefulSet',
    metadata: { name: 'db', annotations: { 'opkit.dev/recreate': 'orphan' } },
    spec: { ...deployment('db').spec, serviceName },
  });
  await put(set('old'));
  const owner = {
    apiVersion: 'apps/v1',
    kind: 'StatefulSet',
    name: 'db',
    uid: (await get('sts/db')).metadata.uid,
  };
  await put(configMap('owned', {}, { ownerReferences: [owner] }));
  // The collector has to have seen it, and it has once it deletes a later ConfigMap whose owner is gone.
  await put(configMap('stray', {}, { ownerReferences: [{ ...owner, name: 'absent', uid: randomUUID() }] }));
  await expect
    .poll(() => lookUp(plane, `/api/v1/namespaces/${options.namespace}/configmaps/stray`))
    .toBeUndefined();
  expect(await put(set('new'))).toEqual(['recreated']);
  expect((await get('sts/db')).spec.serviceName).toBe('new');
  expect((await get('cm/owned')).metadata.ownerReferences).toBeUndefined();
});
