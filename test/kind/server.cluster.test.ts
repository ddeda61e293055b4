// What only the API server can show: CEL, immutability, subresources and columns.
import { Testing } from 'cdk8s';
import { expect, test } from 'vitest';
import { Guestbook } from '../../operators/guestbook/kind.js';
import { guestbookSample } from '../../operators/guestbook/sample.js';
import { Redis } from '../../operators/redis/kind.js';
import { compareQuantities, schema, withVersion, z } from '../../src/index.js';
import { admit } from '../../src/kind/validate/admit.js';
import { usePlane } from '../support/plane.js';
import { kindWith } from './kinds.js';
import { objectOfKind, pathOf, verdict } from './server.js';

const plane = usePlane({ controllerManager: false });

const fixed = schema.immutable(z.string());
const Widget = kindWith(
  z.object({
    id: fixed.optional(),
    disk: z.object({ class: fixed, size: z.int().optional() }).optional(),
    slug: schema.immutable(z.string(), { onceSet: true }).optional(),
    items: schema.mapList(z.array(z.object({ name: z.string(), role: fixed })).max(8), 'name').optional(),
    source: schema
      .exactlyOneOf(
        z.object({ url: z.string(), 'config-map': z.string().nullable() }).partial(),
        'url',
        'config-map',
      )
      .optional(),
    window: schema
      .rule(z.object({ every: schema.duration().default('1m') }), "self.every >= duration('5s')", 'too often')
      .prefault({}),
    ratio: z.number().gt(-0.5).lt(0.5).optional(),
  }),
  {
    scope: 'Cluster',
    status: z.object({ id: fixed.optional() }),
    rules: [{ rule: 'size(self.metadata.name) <= 12', message: 'the name is too long' }],
  },
);

plane.beforeAll(() => plane.installCrds(Guestbook.crd(), Redis.crd(), Widget.crd()));

test('the Guestbook sample is stored as we predict, scales, and shows its columns', async () => {
  const chart = Testing.chart();
  guestbookSample(chart);
  const [sample] = chart.toJson();
  const stored = await plane.request<any>('POST', pathOf(Guestbook), sample);
  expect(stored.spec).toEqual(admit(Guestbook, sample).value.spec);
  expect(stored.spec.display).toEqual({ pageSize: 20, color: '#336699' });

  await plane.kubectl(['scale', 'gb/lobby', '--replicas=3']);
  expect(await plane.request('GET', pathOf(Guestbook, 'lobby'))).toMatchObject({ spec: { replicas: 3 } });
  expect(await plane.kubectl(['get', 'opkit', '-o', 'wide'])).toMatch(
    /NAME +TITLE +VISIBILITY +ENTRIES +STORAGE +AGE\n\S*lobby +Visitors to the lobby +Public +Volume/,
  );
});

test('a Redis on port 80 is refused', async () => {
  await expect(plane.kubectl(['apply', '-f', 'test/kind/fixtures/redis-port-80.yaml'])).rejects.toThrow(
    'spec.port in body should be greater than or equal to 6370',
  );
});

test('CEL rules are judged by the server, with their messages', async () => {
  const spec = { title: 'T', autoscaling: { min: 3, max: 2 } };
  expect(admit(Guestbook, { spec }).issues).toEqual([]);
  expect((await verdict(plane, Guestbook, spec)).refusal).toContain('min may not be above max');
  expect((await verdict(plane, Widget, { window: { every: '1s' } })).refusal).toContain('too often');
  await expect(
    plane.request('POST', pathOf(Widget), objectOfKind(Widget, {}, 'a'.repeat(13))),
  ).rejects.toThrow('the name is too long');
});

test.each([
  [{ source: { url: 'a' } }, true],
  [{ source: { url: 'a', 'config-map': null } }, true],
  [{ source: { url: 'a', 'config-map': 'b' } }, false],
  [{ source: {} }, false],
  [{ ratio: 0 }, true],
  [{ ratio: 0.5 }, false],
])('both sides agree that %j passing is %s', async (spec, passes) => {
  expect((await verdict(plane, Widget, spec)).refusal === undefined).toBe(passes);
  expect(admit(Widget, { spec }).issues.length === 0).toBe(passes);
});

let count = 0;
test.each([
  [{ id: 'a' }, { id: 'b' }, 'is immutable'],
  [{ id: 'a' }, { id: null }, 'id is immutable: it cannot be added or removed'],
  [{}, { id: 'a' }, 'id is immutable: it cannot be added or removed'],
  [{ id: 'a' }, null, 'is immutable'],
  [{ disk: { class: 'a' } }, { disk: null }, 'disk.class is immutable'],
  [{ disk: { class: 'a' } }, { disk: { size: 2 } }, 'stored'],
  [{}, { slug: 'a' }, 'stored'],
  [{ slug: 'a' }, { slug: null }, 'slug cannot be removed once it is set'],
  [{ items: [{ name: 'a', role: 'x' }] }, { items: [{ name: 'a', role: 'y' }] }, 'is immutable'],
  [{ items: [{ name: 'a', role: 'x' }] }, { items: [{ name: 'b', role: 'y' }] }, 'stored'],
])('%j patched with %j: %s', async (spec, patch, outcome) => {
  const name = `w${count++}`;
  await plane.request('POST', pathOf(Widget), objectOfKind(Widget, spec, name));
  const patched = plane.request('PATCH', pathOf(Widget, name), { spec: patch });
  expect(await patched.then(() => 'stored', String)).toContain(outcome);
});

test('an immutable status field can be set after the first status', async () => {
  await plane.request('POST', pathOf(Widget), objectOfKind(Widget, {}, 'status'));
  const write = (status: object) => plane.request('PATCH', pathOf(Widget, 'status/status'), { status });
  await write({ observedGeneration: 1 });
  await write({ id: 'a' });
  await expect(write({ id: 'b' })).rejects.toThrow('is immutable');
  await expect(write({ id: null })).rejects.toThrow('cannot be removed');
});

test('an unbounded string is refused from just the size at which the server finds a rule too costly', async () => {
  const crdFor = (max: number) => {
    const words = schema.rule(z.array(z.string()).max(max), "self.all(word, word.contains('a'))");
    return kindWith(z.object({ words }), { kind: 'Costly' }).crd();
  };
  const create = (crd: object) =>
    plane.request('POST', '/apis/apiextensions.k8s.io/v1/customresourcedefinitions?dryRun=All', crd);
  await create(crdFor(31));
  expect(() => crdFor(32)).toThrow('spec.words[*] is an unbounded string');
  await expect(
    create(JSON.parse(JSON.stringify(crdFor(31)).replace('"maxItems":31', '"maxItems":32'))),
  ).rejects.toThrow('exceeds budget');
});

test('a deprecated version warns, and one that is not served is gone', async () => {
  const same = { spec: z.object({}), toHub: () => ({}), fromHub: () => ({}) };
  const old = withVersion(kindWith(z.object({}), { kind: 'Aging' }), {
    ...same,
    version: 'v1beta1',
    deprecated: 'Use v1.',
  });
  const kind = withVersion(old, { ...same, version: 'v1alpha1', served: false });
  await plane.installCrds(kind.crd());
  const get = (version: typeof kind.versions.v1beta1) => plane.tryKubectl(['get', '--raw', pathOf(version)]);
  expect((await get(kind.versions.v1beta1)).stderr).toContain('Warning: Use v1.');
  expect((await get(kind.versions.v1alpha1)).stderr).toContain('NotFound');
});

test("quantities equal the server's own spelling of them", async () => {
  const given = ['2000m', '1.5Gi', '0.1Ki', '1e3', '12E', '.5', '1024Mi', '0.0015k', '+3.'];
  const hard = Object.fromEntries(given.map((text, index) => [`example.com/r${index}`, text]));
  const claim = await plane.request<any>(
    'POST',
    '/api/v1/namespaces/default/persistentvolumeclaims?dryRun=All',
    {
      metadata: { name: 'q' },
      spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1', ...hard } } },
    },
  );
  const { requests } = claim.spec.resources;
  expect(requests['example.com/r0']).toBe('2');
  for (const [name, text] of Object.entries(hard))
    expect(compareQuantities(text, requests[name]), text).toBe(0);
});
