import { Testing } from 'cdk8s';
import { expect, test } from 'vitest';
import { OperatorChart } from '../../constructs/operator/chart.js';
import { compareManifests } from '../../src/check/compare.js';
import { guardedVersions, writerRightsOf } from '../../src/controller/webhook-guards.js';
import { defineKind, defineOperator, Pod, schema, Secret, withVersion, z } from '../../src/index.js';
import { referencePage } from '../../src/kind/reference.js';

const kindOf = (shape: z.ZodRawShape, status?: z.ZodObject) =>
  defineKind({ group: 'example.com', version: 'v1', kind: 'Box', spec: z.object(shape), status });
const rightsOf = (shape: z.ZodRawShape) => writerRightsOf(guardedVersions(kindOf(shape))).v1;
const token = schema.secretKeyRef();

test('a right survives wrappers, refinements and every branch of a union', () => {
  const source = z.union([
    z.object({ a: z.string(), inner: z.object({ name: schema.objectName() }) }),
    z.object({ b: z.string(), inner: z.object({ name: schema.nameOf(Secret) }) }),
    schema.requires(z.object({ c: z.string() }), 'create', Pod),
  ]);
  expect(rightsOf({ source })).toEqual({
    'spec.source': ['create pods'],
    'spec.source.inner.name': ['get secrets named in spec.source.inner.name'],
  });
  const run = schema.immutable(schema.image().min(1).regex(/:/)).nullable().optional().describe('a');
  expect(rightsOf({ run })).toEqual({ 'spec.run': ['create pods'] });
});

test('a destination demands what is named in the nearest object that names anything', () => {
  const rights = rightsOf({
    token,
    target: z.object({ where: z.url() }),
    brokerHosts: z.array(z.string()),
    script: schema.destination(z.string()),
    homepageUrl: schema.destination(z.string(), false),
    title: z.string(),
    backup: z.object({ repository: z.string(), key: token }),
  });
  const naming = (path: string) =>
    Object.keys(rights).filter((each) => rights[each].includes(`get secrets named in ${path}`));
  expect(naming('spec.token')).toEqual([
    'spec.token',
    'spec.target.where',
    'spec.brokerHosts[*]',
    'spec.script',
  ]);
  expect(naming('spec.backup.key').sort()).toEqual(
    [
      'spec.backup.key',
      'spec.backup.repository',
      'spec.target.where',
      'spec.brokerHosts[*]',
      'spec.script',
    ].sort(),
  );
});

test('a destination can receive what is named further out', () => {
  const backup = z.object({ repository: schema.destination(z.string(), ['restore']), key: token });
  expect(rightsOf({ token, backup, restore: z.object({ key: token }) })['spec.backup.repository']).toEqual([
    'get secrets named in spec.backup.key',
    'get secrets named in spec.restore.key',
  ]);
});

test('status demands nothing, and an operator with no such field serves no webhook', () => {
  const kinds = [kindOf({ url: z.url() }, z.object({ token: token.optional() }))];
  const operator = defineOperator({ name: 'a', controllers: [], kinds });
  const objects = Testing.synth(new OperatorChart(Testing.app(), 'a', { operator, image: 'a:1' }));
  expect(JSON.stringify(objects)).not.toMatch(/webhook|writer-rights/i);
});

test('another version adds only the rights that the hub lacks', () => {
  const kind = withVersion(kindOf({ image: schema.image() }), {
    version: 'v2',
    spec: z.object({ run: schema.image(), key: token }),
    toHub: ({ spec }) => ({ spec: { image: spec.run } }),
    fromHub: () => ({ spec: { run: '', key: { name: 'a', key: 'a' } } }),
  });
  expect(guardedVersions(kind).map(({ guards }) => guards.map(({ field }) => field.path))).toEqual([
    ['spec.image'],
    ['spec.key'],
  ]);
});

test.each([
  [{ at: 'typo' }, 'spec.ref.typo is named by schema.requires(), but is no field'],
  [{ at: 'name[*]' }, 'spec.ref.name has [*] in schema.requires(), but is no list or map'],
  [{ name: 'port' }, 'spec.ref.port is a name in schema.requires(), but is not one string'],
  [{ namespace: 'name' }, 'spec.ref has a namespace in schema.requires(), but no name'],
])('a right that could never apply fails at synth: %j', (target, message) => {
  const ref = schema.requires(z.object({ name: z.string(), port: z.int() }), 'get', Secret, target);
  expect(() => kindOf({ ref }).crd()).toThrow(`Kind Box v1: ${message}`);
});

test("the reference page shows each field's right", () => {
  const page = referencePage(kindOf({ image: schema.image(), keys: z.array(schema.nameOf(Secret)) }));
  expect(page).toMatch(/`spec.image` .*\| `create pods`; `get secrets`, on those named in `spec` \|\n/);
  expect(page).toMatch(/`spec.keys\[\*\]` .*\| `get secrets`, by name \|\n/);
});

test('opkit check fails on a field that demands less, and warns of one that demands more', () => {
  const crdsOf = (shape: z.ZodRawShape) => {
    const operator = defineOperator({ name: 'a', controllers: [], kinds: [kindOf(shape)] });
    const objects = Testing.synth(new OperatorChart(Testing.app(), 'a', { operator, image: 'a:1' }));
    return objects.filter(({ kind }) => kind === 'CustomResourceDefinition');
  };
  const findings = (before: z.ZodRawShape, after: z.ZodRawShape) =>
    compareManifests(crdsOf(before), crdsOf(after)).map(({ level, message }) => `${level}: ${message}`);
  const inside = schema.requires(schema.freeForm(), 'get', Secret, { at: 'a[*]', name: 'name' });
  const guarded = { run: schema.image(), url: z.string(), inside };
  expect(findings(guarded, guarded)).toEqual([]);
  expect(findings(guarded, { ...guarded, run: schema.destination(z.string().max(512)) })).toEqual([
    'breaking: spec.run lets a writer do more, as it no longer needs the right to create pods',
  ]);
  expect(findings(guarded, { ...guarded, url: schema.destination(z.string(), false) })).toEqual([
    'breaking: spec.url lets a writer do more, as it no longer needs the right to get secrets named in spec.inside.a[*]',
  ]);
  expect(findings({ inside }, { inside: schema.freeForm() })).toEqual([
    expect.stringContaining('breaking: spec.inside.a[*] lets'),
  ]);
  expect(
    findings({ run: z.string().max(512) }, { run: schema.image(), added: schema.image().optional() }),
  ).toEqual(['warning: spec.run now needs its writer to have the right to create pods']);
});
