// The release writes to a cluster, and the working tree takes over from it.
import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { operator as referenceOperator } from '../../operators/operator.js';
import { scratch, write } from '../cli/support.js';
import { sh } from '../package/shell.js';
import { eckCrds } from '../support/foreign-crds.js';
import * as support from '../support/operator.js';
import { usePlane } from '../support/plane.js';
import { operator as shopOperator } from './project/operators/operator.js';
import { buildRelease, type Release } from './release.js';
import { countWrites, expectUndisturbed, objectsIn } from './taken-up.js';

const { markReady, root, spawnOperator, startOperator, until } = support;
const plane = usePlane({ audit: true });
let release: Release;
plane.beforeAll(async () => (release = await buildRelease()));

const get = (path: string) => plane.request<any>('GET', path);

/** Installs a `dist/` of the release, and runs its bundled manager. */
async function runReleased(project: string, name: string) {
  await plane.kubectl(['apply', '--server-side', '-f', join(project, 'dist')]);
  await plane.kubectl(['wait', '--for=condition=Established', 'crds', '--all']);
  const account = { namespace: `${name}-system`, name: `${name}-controller-manager`, user: '' };
  return spawnOperator(plane, join(project, 'build/manager.js'), account);
}

/** Plays the nodes' part until every resource in these collections is Ready for its latest spec. */
async function allReady(namespace: string, ...collections: string[]) {
  await until(async () => {
    await markReady(plane, namespace);
    const resources = (await Promise.all(collections.map(get))).flatMap(({ items }) => items);
    for (const { metadata, status } of resources) {
      const ready = status?.conditions?.find(({ type }: any) => type === 'Ready');
      expect([metadata.name, status?.observedGeneration, ready]).toMatchObject([
        metadata.name,
        metadata.generation,
        { status: 'True' },
      ]);
    }
    return resources.length > 0;
  });
}

/** Twice, so that a write that every start repeats is counted twice. */
async function startTwice(...args: Parameters<typeof startOperator>) {
  const first = await startOperator(...args);
  await first.settled();
  await first.stop();
  const second = await startOperator(...args);
  await second.settled();
  return second;
}

test('the reference operators take up their children', async () => {
  const namespace = await plane.namespace();
  const path = (apiVersion: string, plural: string) =>
    `/apis/${apiVersion}/namespaces/${namespace}/${plural}`;
  const redis = path('testapp.timd.cn/v1', 'redis');
  const stacks = path('monitoring.cillian.website/v1', 'monitorstacks');
  const sizes = path('example.my.domain/v1', 'mycustomresource1s');
  const clusters = path('elasticsearch.k8s.elastic.co/v1', 'elasticsearches');
  await plane.installCrds(...(await eckCrds('3.5.0')));
  const old = await runReleased(release.folder, 'opkit');

  // The release's own samples and fixtures: between them, generated and given passwords, and kept volumes.
  const files = [
    ...['redis', 'monitor-stack', 'elasticsearch'].map((name) => `dist/samples/${name}.k8s.yaml`),
    'test/monitoring/fixtures/monitor-stack.yaml',
  ];
  await plane.kubectl([
    'create',
    '-n',
    namespace,
    ...files.map((file) => `-f=${join(release.folder, file)}`),
  ]);
  const body = { apiVersion: 'testapp.timd.cn/v1', kind: 'Redis', spec: { storage: { size: '1Gi' } } };
  await plane.request('POST', redis, { ...body, metadata: { name: 'stored' } });
  await until(async () => (await get(clusters)).items.length > 0);
  const [{ metadata }] = (await get(clusters)).items;
  const status = { observedGeneration: metadata.generation, phase: 'Ready', health: 'green' };
  await plane.request('PATCH', `${clusters}/${metadata.name}/status`, { status });
  await allReady(namespace, redis, stacks, sizes);
  expect(await old.kill('SIGTERM')).toBe(0);

  const resources = ['cm,secret,svc,sa,pvc,deploy,sts,role,rolebinding,elasticsearches'];
  const before = await objectsIn(plane, namespace, resources);
  const kinds = new Set(Object.values(before).map(({ kind }) => kind));
  for (const kind of ['Secret', 'PersistentVolumeClaim', 'StatefulSet', 'Deployment', 'Elasticsearch'])
    expect(kinds).toContain(kind);

  const repeated = await countWrites(plane, namespace);
  const running = await startTwice(plane, referenceOperator, await support.installDist(plane));
  await allReady(namespace, redis, stacks, sizes);
  await running.settled();
  expectUndisturbed(before, await objectsIn(plane, namespace, resources));
  expect(await repeated()).toEqual([]);

  // They are the new release's to change, and not merely left alone.
  await plane.request('PATCH', `${redis}/stored`, { spec: { port: 6371 } });
  const [size] = (await get(sizes)).items;
  const resized = { spec: { elastic_configuration: { memory: '7Gi' } } };
  await plane.request('PATCH', `${sizes}/${size.metadata.name}`, resized);
  await allReady(namespace, redis);
  const services = await get(`/api/v1/namespaces/${namespace}/services`);
  const stored = services.items.filter(({ metadata }: any) => metadata.name.startsWith('stored'));
  expect(stored.map(({ spec }: any) => spec.ports.map(({ port }: any) => port))).toEqual([[6371]]);
  await expect.poll(async () => JSON.stringify((await get(clusters)).items[0].spec)).toContain('"7Gi"');
  await running.stop();
});

describe("an author's operator", () => {
  // The release left each with another record of which fields are the operator's.
  const histories = ['created', 'updated', 'reshaped'];
  const resources = ['cm,secret,pvc,deploy,job'];
  let namespace: string;
  let shops: string;
  let before: Record<string, any>;
  let after: Record<string, any>;
  let repeated: unknown;
  const setSpec = (name: string, spec: object) => plane.request('PATCH', `${shops}/${name}`, { spec });
  const childrenOf = (objects: Record<string, any>, names: string[]) =>
    Object.fromEntries(Object.entries(objects).filter(([id]) => names.includes(id.split(/[/-]/)[1]!)));

  plane.beforeAll(async () => {
    const cwd = scratch({
      'package.json': '{ "type": "module" }',
      'cdk8s.yaml': 'app: node --import tsx main.ts',
    });
    cpSync(new URL('project', import.meta.url), cwd, { recursive: true });
    release.installInto(cwd);
    await Promise.all([release.opkit('build', { cwd }), sh('node --import tsx main.ts', { cwd })]);
    const old = await runReleased(cwd, 'shops');

    namespace = await plane.namespace();
    shops = `/apis/upgrade.example.com/v1/namespaces/${namespace}/shops`;
    for (const name of [...histories, 'meanwhile', 'deleted']) {
      const spec = { extra: name !== 'reshaped' };
      await plane.request('POST', shops, {
        apiVersion: 'upgrade.example.com/v1',
        kind: 'Shop',
        metadata: { name },
        spec,
      });
    }
    await allReady(namespace, shops);
    await setSpec('updated', { greeting: 'welcome' });
    await setSpec('reshaped', { extra: true });
    await allReady(namespace, shops);
    await old.kill('SIGTERM');
    before = await objectsIn(plane, namespace, resources);

    await setSpec('meanwhile', { extra: false });
    const writes = await countWrites(plane, namespace);
    const running = await startTwice(plane, shopOperator, await support.installOperator(plane, shopOperator));
    await allReady(namespace, shops);
    await running.settled();
    after = await objectsIn(plane, namespace, resources);
    repeated = (await writes()).filter(([id]) => !id.endsWith('/meanwhile'));
  });

  test('starts from all three records of ownership that the release wrote', () => {
    const operations = (name: string) =>
      before[`ConfigMap/${name}`].metadata.managedFields
        .map(({ manager, operation }: any) => (manager.endsWith('-create') ? 'create' : operation))
        .sort();
    expect(histories.map(operations)).toEqual([['create'], ['Apply', 'create'], ['Apply']]);
  });

  test('takes up its children', () => {
    const untouched = childrenOf(before, [...histories, 'deleted']);
    expect(Object.keys(untouched)).toHaveLength(24);
    expectUndisturbed(untouched, after);
    expect(repeated).toEqual([]);
  });

  // "meanwhile" lost the field while no operator ran, so the removal is the new release's first write.
  test.each([...histories, 'meanwhile'])('removes what the release wrote for "%s"', async (name) => {
    const withExtra = (objects: Record<string, any>) =>
      Object.entries(childrenOf(objects, [name]))
        .filter(([, object]) => JSON.stringify(object).includes('"extra"'))
        .map(([id]) => id);
    expect(withExtra(before)).toHaveLength(6);
    await setSpec(name, { extra: false });
    await allReady(namespace, shops);

    const now = await objectsIn(plane, namespace, resources);
    expect(withExtra(now)).toEqual([]);
    expect(now[`Secret/${name}`].data.password).toBe(before[`Secret/${name}`].data.password);
    for (const id of [`Job/${name}`, `PersistentVolumeClaim/${name}`])
      expect(now[id].metadata.uid, id).toBe(before[id].metadata.uid);
  });

  test("lifts the release's finalizer, and keeps the volume for a resource that is made again", async () => {
    const { apiVersion, kind, metadata } = await get(`${shops}/deleted`);
    expect(metadata.finalizers).toHaveLength(1);
    await plane.request('DELETE', `${shops}/deleted`);
    await expect.poll(() => get(`${shops}/deleted`).catch(({ code }) => code)).toBe(404);
    // The garbage collector may take half a minute to learn of a new CRD.
    await plane.kubectl([
      'delete',
      'cm,secret,deploy,job',
      'deleted',
      'deleted-extra',
      '-n',
      namespace,
      '--ignore-not-found',
    ]);

    await plane.request('POST', shops, { apiVersion, kind, metadata: { name: 'deleted' }, spec: {} });
    await allReady(namespace, shops);
    const id = 'PersistentVolumeClaim/deleted';
    expectUndisturbed({ [id]: before[id] }, await objectsIn(plane, namespace, ['pvc']));
  });
});

test.each([
  ['server-side', '--applyset shop', 'Secret/shop'],
  ['classic', '--applyset configmap/shop --server-side=false', 'ConfigMap/shop'],
])('a %s ApplySet is taken up', async (mode, flags, parent) => {
  const [namespace, changed] = [await plane.namespace(), await plane.namespace()];
  const manifest = (extra: string) => `
apiVersion: v1
kind: Secret
metadata: { name: login }
stringData: { password: sesame, ${extra} }
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: web }
spec:
  selector: { matchLabels: { app: web } }
  template:
    metadata: { labels: { app: web, ${extra} } }
    spec: { containers: [{ name: web, image: "example.com/web:1", envFrom: [{ secretRef: { name: login } }] }] }
`;
  const settings = '---\n{ apiVersion: v1, kind: ConfigMap, metadata: { name: settings }, data: { a: b } }\n';
  const folder = scratch({ 'app.yaml': manifest('extra: more') + settings });
  const command = (where: string) => `apply -f "$FOLDER" -n ${where} --prune ${flags}`;
  const options = { cwd: root, env: { KUBECONFIG: plane.kubeconfig, FOLDER: folder } };
  const applyNow = (where: string) => sh(`node --import tsx cli/main.ts ${command(where)}`, options);
  const objects = (where: string) => objectsIn(plane, where, ['cm,secret,deploy']);
  for (const where of [namespace, changed]) await release.opkit(command(where), options);

  const before = await objects(namespace);
  expect(Object.keys(before).sort()).toEqual(
    ['ConfigMap/settings', 'Deployment/web', 'Secret/login', parent].sort(),
  );
  const repeated = await countWrites(plane, namespace);
  await applyNow(namespace);
  expectUndisturbed(before, await objects(namespace));
  expect(await repeated()).toEqual([]);

  // The new release's first run may just as well remove a field and an object.
  write(folder, { 'app.yaml': manifest('') });
  await applyNow(changed);
  const after = await objects(changed);
  expect(after['ConfigMap/settings']).toBeUndefined();
  expect(after['Deployment/web'].spec.template.metadata.labels).toEqual({ app: 'web' });
  // As with kubectl, a classic apply does not remove a key that came from stringData.
  if (mode === 'server-side') expect(Object.keys(after['Secret/login'].data)).toEqual(['password']);
});
