import { expect, test } from 'vitest';
import { withVersion, z } from '../../src/index.js';
import { referencePage } from '../../src/kind/reference.js';
import { convert, versionsOf } from '../../src/kind/versions.js';
import { deepFreeze } from '../../src/util/frozen.js';
import { kindWith } from './kinds.js';

const hub = kindWith(z.object({ seconds: z.int().default(60) }), {
  status: z.object({ at: z.string().optional() }),
});
const same = { spec: z.object({}), toHub: () => ({}), fromHub: () => ({}) };
const two = withVersion(hub, {
  version: 'v1alpha1',
  deprecated: 'Use v1.',
  spec: z.object({ minutes: z.int().default(2) }),
  toHub: ({ spec }) => ({ spec: { seconds: spec.minutes * 60 } }),
  fromHub: ({ spec, metadata }) => ({
    spec: { minutes: Math.floor(spec.seconds / 60) },
    metadata: { annotations: { ...metadata.annotations, seconds: String(spec.seconds) } },
  }),
});
const three = withVersion(two, {
  version: 'v2',
  storage: true,
  spec: z.object({ ms: z.int() }),
  toHub: ({ spec }) => ({ spec: { seconds: spec.ms / 1000 } }),
  fromHub: ({ spec }) => ({ spec: { ms: spec.seconds * 1000 } }),
});
const object = (version: string, body: object) =>
  deepFreeze({
    apiVersion: `test.example.com/${version}`,
    kind: 'Widget',
    metadata: { name: 'a', uid: 'u', labels: { a: 'b' } },
    ...body,
  });

test('every handle gives the one CRD, with one version stored', () => {
  expect(three.crd().spec.versions).toMatchObject([
    { name: 'v1', served: true, storage: false },
    { name: 'v1alpha1', served: true, storage: false, deprecated: true, deprecationWarning: 'Use v1.' },
    { name: 'v2', served: true, storage: true },
  ]);
  expect(three.versions.v1alpha1.crd()).toEqual(three.crd());
  expect(three.versions.v2.apiVersion).toBe('test.example.com/v2');
  expect(versionsOf(three.versions.v2).map(({ version }) => version)).toEqual(['v1', 'v1alpha1', 'v2']);
  expect(hub.crd().spec.versions).toMatchObject([{ name: 'v1', storage: true }]);
  expect(referencePage(three)).toMatch(
    /## \S+v1alpha1\n\nIt is deprecated\. Use v1\.[^]*v2\n\nObjects are stored/,
  );
});

test('conversion goes through the hub, with defaults, metadata and conditions kept', () => {
  const status = { observedGeneration: 3, conditions: [], childKinds: ['Service'] };
  expect(convert(three, object('v1alpha1', { spec: {}, status }), 'test.example.com/v2')).toEqual(
    object('v2', { spec: { ms: 120_000 }, status }),
  );
});

test('a converter can set annotations, and what the new version lacks is pruned', () => {
  const converted = convert(
    two,
    object('v1', { spec: { seconds: 90 }, status: { at: 'x' } }),
    'test.example.com/v1alpha1',
  );
  expect(converted.metadata).toEqual({
    name: 'a',
    uid: 'u',
    labels: { a: 'b' },
    annotations: { seconds: '90' },
  });
  expect(converted).toHaveProperty('status', {});
});

test('a failure names the object and the converter', () => {
  const attempt = (toHub: any) => () =>
    convert(withVersion(hub, { ...same, version: 'v0', toHub }), object('v0', {}), hub.apiVersion);
  expect(attempt(() => JSON.parse('{'))).toThrow('Widget a: toHub of v0 failed: ');
  expect(attempt(async () => ({}))).toThrow('not a promise');
  expect(() => convert(two, object('v1', {}), 'test.example.com/v9')).toThrow(
    'cannot convert with test.example.com/v9',
  );
});

test('versions that cannot go together are refused', () => {
  expect(() => withVersion(two, { ...same, version: 'v1' })).toThrow('defined twice');
  expect(() => withVersion(three, { ...same, version: 'v3', storage: true })).toThrow(
    'second stored version',
  );
  expect(() => withVersion(two.versions.v1alpha1, { ...same, version: 'v3' })).toThrow(
    'v1alpha1 is not the hub',
  );
});
