import { expect, test } from 'vitest';
import { compareManifests } from '../../src/check/compare.js';
import { guardedVersions, writerRightsOf } from '../../src/controller/webhook-guards.js';
import { defineOperator, externalKind, kindFromCrd } from '../../src/index.js';
import { referencePage } from '../../src/kind/reference.js';
import { admit, admitStatus } from '../../src/kind/validate/admit.js';
import { crdWith, object, text } from './foreign-crd.js';

const list = (items: object) => ({ type: 'array', items });
const ready = {
  type: 'Stalled',
  status: 'True',
  reason: 'A',
  message: '',
  lastTransitionTime: '2030-01-01T00:00:00Z',
};
const theirs = object({ type: { ...text, enum: ['Up'] }, status: text, lastProbeTime: text }, [
  'type',
  'lastProbeTime',
]);

test.each([
  ['no status', object({})],
  ['no fields at all', { type: 'object', 'x-kubernetes-preserve-unknown-fields': true }],
  ['a required status', object({ status: object({ phase: text }, ['phase']) }, ['status'])],
  ['conditions of its own', object({ status: object({ conditions: list(theirs) }) })],
  [
    'a generation from 0',
    object({ status: object({ observedGeneration: { type: 'integer', minimum: 0 } }) }),
  ],
])("a CRD with %s takes the runtime's status", (_, root) => {
  const kind = kindFromCrd(crdWith(root), 'v1');
  const status = {
    observedGeneration: -1,
    conditions: [{ ...ready, observedGeneration: 1 }],
    opkit: { jobs: {} },
  };
  expect(admitStatus(kind, status)).toEqual({ value: status, issues: [] });
  expect(
    admit(kind, { apiVersion: kind.apiVersion, kind: kind.kind, metadata: {} }, { strict: true }).issues,
  ).toEqual([]);
  expect(kind.crd().spec.versions[0].subresources).toEqual({ status: {} });
  expect(referencePage(kind)).toContain('`status.conditions`');
});

test('shipping a CRD breaks nothing that it took', () => {
  const crd = crdWith(object({ status: object({ phase: text, conditions: list(theirs) }, ['phase']) }), {
    status: {},
  });
  expect(
    compareManifests([crd], [kindFromCrd(crd, 'v1').crd()]).filter(({ level }) => level === 'breaking'),
  ).toEqual([]);
});

test('a pass sees all that the API server keeps', () => {
  const embedded = { ...object({ metadata: { type: 'object' } }), 'x-kubernetes-embedded-resource': true };
  const open = { ...list({ type: 'object' }), 'x-kubernetes-preserve-unknown-fields': true };
  const any = { type: 'object', additionalProperties: true };
  const kind = kindFromCrd(
    crdWith(object({ spec: object({ embedded, open, any, unset: { ...text, default: null } }) })),
    'v1',
  );
  const spec = {
    embedded: { apiVersion: 'v1', kind: 'Pod', metadata: { name: 'a' } },
    open: [{ a: 1 }],
    any: { a: 1 },
  };
  expect(admit(kind, { spec })).toEqual({ value: { spec }, issues: [] });
});

test('a Pod template in it demands the right to create Pods', () => {
  const pod = object({ containers: list(object({ image: text })) });
  const kind = kindFromCrd(
    crdWith(object({ spec: object({ job: object({ template: object({ spec: pod }) }), pod }) })),
    'v1',
  );
  expect(writerRightsOf(guardedVersions(kind)).v1).toEqual({
    'spec.job.template': ['create pods'],
    'spec.pod': ['create pods'],
  });
});

test('what cannot be shipped is refused, with the remedy', () => {
  const crd = crdWith(object({ spec: object({ a: text }) }));
  const [v1] = crd.spec.versions;
  crd.spec.versions.push({ ...v1, name: 'v2', storage: false });
  expect(kindFromCrd(crd, 'v2').crd().spec.versions).toHaveLength(2);
  crd.spec.versions[1].schema = { openAPIV3Schema: object({ spec: object({ b: text }) }) };
  expect(() => kindFromCrd(crd, 'v1').crd()).toThrow(
    'its versions need converting; write it with defineKind',
  );
  expect(() => kindFromCrd(crdWith(object({ status: text })), 'v1').crd()).toThrow('cannot hold conditions');
  const kinds = [externalKind({ group: 'a.b', version: 'v1', kind: 'A', plural: 'as' })] as never;
  expect(() => defineOperator({ name: 'a', controllers: [], kinds })).toThrow('use "opkit import --ship"');
});
