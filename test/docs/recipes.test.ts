import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { runPass } from 'cdk8s-operator-kit/testing';
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from 'vitest';
import { blocksOf, read } from './pages.js';

let file: string;
let recipes: any;
beforeAll(async () => {
  // Inside the checkout, where the package's name and its libraries resolve.
  mkdirSync('build', { recursive: true });
  file = join(mkdtempSync(resolve('build/recipes-')), 'recipes.ts');
  writeFileSync(
    file,
    blocksOf(read('docs/recipes.md'))
      .map(({ code }) => code)
      .join('\n'),
  );
  recipes = await import(file);
});
afterAll(() => rmSync(join(file, '..'), { recursive: true }));

const metadata = { name: 'shop' };
const resource = { metadata, spec: { image: 'shop:1', replicas: 3 } };
const run = (name: string, options = {}): Promise<any> => runPass(recipes[name], { resource, ...options });
const object = (kind: string, more = {}) => ({
  apiVersion: kind === 'Deployment' ? 'apps/v1' : 'v1',
  kind,
  metadata,
  ...more,
});
const deployment = object('Deployment', { spec: { replicas: 1, template: {} } });

test.each([
  ['steps', {}, 'create Job default/shop-migrate'],
  ['monitored', {}, 'create PodMonitor default/shop'],
])('%s', async (name, options, write) => expect((await run(name, options)).writes).toContain(write));

test("an existing app's objects are children, with a name for each resource", async () => {
  expect((await run('existing')).children).toMatchObject([
    { metadata: { namespace: 'default', name: expect.stringContaining('shop') }, data: { image: 'shop:1' } },
  ]);
});

test("only its own release's object is adopted", async () => {
  const of = (release: string) => [
    object('Service', { metadata: { ...metadata, annotations: { 'meta.helm.sh/release-name': release } } }),
  ];
  expect(await run('adopting', { given: of('shop') })).toMatchObject({
    state: 'ready',
    children: [{ kind: 'Service' }],
  });
  expect(await run('adopting', { given: of('other') })).toMatchObject({ reason: 'NameTaken', children: [] });
});

test('the schedule acts once for a time that has come', async () => {
  vi.setSystemTime('2026-01-02T12:00:00Z');
  onTestFinished(() => void vi.useRealTimers());
  const old = { ...resource, metadata: { ...metadata, creationTimestamp: '2026-01-01T12:00:00Z' } };
  const after = await run('nightly', { resource: old, given: [deployment] });
  expect(after.others[0].spec.template.metadata.annotations).toEqual({
    'example.com/restarted-at': '2026-01-02T02:30:00.000Z',
  });
  expect(
    (
      await run('nightly', {
        resource: old,
        given: [{ ...deployment, spec: { template: { metadata: null } } }],
        after,
      })
    ).writes,
  ).toEqual([]);
});

test('zones and a ported status come from what is read', async () => {
  const node = object('Node', { metadata: { name: 'one', labels: { 'topology.kubernetes.io/zone': 'a' } } });
  expect((await run('zones', { given: [node] })).children[0].data).toEqual({ zones: 'a' });
  const pod = object('Pod', { metadata: { name: 'shop-0', labels: { cache: 'shop' } } });
  expect((await run('ported', { given: [pod] })).status.nodes).toEqual(['shop-0']);
});
