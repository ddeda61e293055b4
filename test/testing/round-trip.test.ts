import { defineKind, defineOperator, defineWebhook, schema, withVersion, z } from 'cdk8s-operator-kit';
import { checkRoundTrips } from 'cdk8s-operator-kit/testing';
import { expect, test } from 'vitest';
import { DailyJob } from '../../examples/daily-job/kind.js';
import { kinds } from '../../operators/kinds.js';
import { internalsOf } from '../../src/kind/define.js';
import { FORMATS, type Format } from '../../src/kind/validate/formats.js';

const names = { group: 'test.example.com', version: 'v1', kind: 'Box' };
const same = ({ spec }: any) => ({ spec });
function twin(spec: any, other: object = {}) {
  const hub = defineKind({ ...names, spec });
  return withVersion(hub, { version: 'v2', spec, toHub: same, fromHub: same, ...other });
}
const size = z.int().min(0).max(100);

test('the example loses nothing', () => {
  expect(() => checkRoundTrips(DailyJob)).not.toThrow();
});

test.for(kinds)('it can make up objects for a schema like that of $kind', (kind) => {
  const { spec, status } = internalsOf(kind).props as any;
  const version = { version: 'v2', spec, status, toHub: same, fromHub: same };
  const both = withVersion(defineKind({ ...names, spec, status }), version);
  expect(() => checkRoundTrips(both, { runs: 10 })).not.toThrow();
});

test('it can make up text in every format', () => {
  const fields = Object.keys(FORMATS).map((format, index) => [`f${index}`, schema.format(format as Format)]);
  expect(() => checkRoundTrips(twin(z.object(Object.fromEntries(fields))), { runs: 5 })).not.toThrow();
});

test('a field that the other version lacks is named, with the smallest object', () => {
  const kind = twin(z.object({ size, note: z.string().optional() }), { spec: z.object({ size }) });
  expect(() => checkRoundTrips(kind)).toThrow(
    /^Box v1 to v2 and back: spec.note was "" and came back unset\nThe object: .*"spec":\{"size":0,"note":""\}/,
  );
});

test('a loss in only some values is found, in a list too', () => {
  const fromHub = ({ spec }: any) => ({
    spec: { sizes: spec.sizes.map((each: number) => Math.min(each, 90)) },
  });
  expect(() => checkRoundTrips(twin(z.object({ sizes: z.array(size) }), { fromHub }))).toThrow(
    'spec.sizes[0] was 91 and came back 90',
  );
});

test('a result that the other version would refuse is found, unless "where" leaves it out', () => {
  const kind = twin(z.object({ size }), { spec: z.object({ size: size.max(50) }) });
  expect(() => checkRoundTrips(kind)).toThrow('in v2, spec.size is 51');
  expect(() => checkRoundTrips(kind, { where: ({ spec }: any) => spec.size <= 50 })).not.toThrow();
  expect(() => checkRoundTrips(kind, { samples: { 'spec.size': [1, 50] } })).not.toThrow();
});

test('dropped annotations and a converter that throws are found', () => {
  const spec = z.object({ size });
  const dropping = twin(spec, { toHub: ({ spec }: any) => ({ spec, metadata: { annotations: {} } }) });
  expect(() => checkRoundTrips(dropping)).toThrow('metadata.annotations.note was "kept"');
  expect(() => checkRoundTrips(twin(spec, { toHub: ({ spec }: any) => spec.box.size }))).toThrow(
    'toHub of v2 failed',
  );
});

test('it refuses to pass without having tried anything', () => {
  const spec = z.object({ size });
  expect(() => checkRoundTrips(defineKind({ ...names, spec }))).toThrow('Box has one version');
  expect(() => checkRoundTrips(twin(spec), { runs: 0 })).toThrow('runs is 0');
  expect(() => checkRoundTrips(twin(spec), { where: () => false })).toThrow('"where" refuses every Box');
  expect(() => checkRoundTrips(twin(spec), { samples: { 'spec.size': [-1] } })).toThrow(
    'Cannot make up a value for spec.size',
  );
});

test('an operator installs every version, whichever handle comes last', () => {
  const spec = z.object({ size });
  const hub = defineKind({ ...names, spec });
  const both = withVersion(hub, { version: 'v2', spec, toHub: same, fromHub: same });
  for (const [first, last] of [
    [hub, both],
    [both, hub],
  ]) {
    const webhooks = [defineWebhook(first, { validate() {} })];
    const { kinds } = defineOperator({ name: 'a', controllers: [], webhooks, kinds: [last] });
    expect(kinds.map((kind) => kind.crd().spec.versions.length)).toEqual([2]);
  }
});

test("a kind with one of Kubernetes' own types is tried on small values, which still show a loss", () => {
  const spec = z.object({ job: schema.k8s('JobTemplateSpec') });
  const hub = defineKind({ group: 'example.com', version: 'v1', kind: 'Batch', spec });
  const same = ({ spec }: any) => ({ spec });
  const sizes: number[] = [];
  checkRoundTrips(withVersion(hub, { version: 'v2', spec, toHub: same, fromHub: same }), {
    runs: 30,
    where: (object) => sizes.push(JSON.stringify(object.spec).length) > 0,
  });
  expect(Math.max(...sizes)).toBeLessThan(10_000);
  const lossy = ({ spec }: any) => ({ spec: { job: { spec: spec.job.spec } } });
  expect(() =>
    checkRoundTrips(withVersion(hub, { version: 'v2', spec, toHub: same, fromHub: lossy })),
  ).toThrow('spec.job.metadata');
});
