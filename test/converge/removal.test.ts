import { expect, test } from 'vitest';
import { decideRemoval } from '../../src/converge/removal.js';

const object = (apiVersion: string, kind: string, spec?: object) =>
  ({ apiVersion, kind, metadata: { name: 'shop' }, spec }) as any;
const keep = (live: any, value: string) => ({
  ...live,
  metadata: { ...live.metadata, annotations: { 'opkit.dev/keep': value } },
});
const set = (whenDeleted: string) =>
  object('apps/v1', 'StatefulSet', { persistentVolumeClaimRetentionPolicy: { whenDeleted } });
const map = object('v1', 'ConfigMap');
const claim = object('v1', 'PersistentVolumeClaim');
const namespace = object('v1', 'Namespace');
const database = object('example.com/v1', 'Database');
const crd = object('apiextensions.k8s.io/v1', 'CustomResourceDefinition', {
  group: 'example.com',
  names: { kind: 'Database' },
});
const inside = { ...claim, metadata: { name: 'data', namespace: 'shop' } };

test.each<[string, any, object, string]>([
  ['a ConfigMap', map, {}, 'find volumes'],
  ['one that owns no claim', map, { volumes: false }, 'delete'],
  ['one that may own a claim', map, { volumes: { refusal: 'no' } }, 'volumes'],
  ['one that is kept', keep(map, 'true'), { allow: ['volumes'] }, 'kept'],
  ['one that is kept in other words', keep(map, 'True'), {}, 'kept'],
  ['a claim', claim, {}, 'volumes'],
  ['a claim that may go', keep(claim, 'false'), {}, 'delete'],
  ['a claim, where volumes may go', claim, { allow: ['volumes'] }, 'delete'],
  ['a StatefulSet that retains its claims', set('Retain'), { volumes: false }, 'delete'],
  ['a StatefulSet that deletes its claims', set('Delete'), {}, 'volumes'],
  ['such a StatefulSet that may go', keep(set('Delete'), 'false'), {}, 'delete'],
  ['a custom resource', database, {}, 'find volumes'],
  ['one that owns no claim', database, { volumes: false }, 'delete'],
  ['one that owns a claim', database, { volumes: true }, 'volumes'],
  ['one of which that is not known', database, { volumes: { refusal: 'no' } }, 'volumes'],
  ['a Namespace', namespace, {}, 'namespaces'],
  ['a Namespace, where those may go', namespace, { allow: ['namespaces'] }, 'find volumes'],
  ['one with a claim in it', namespace, { allow: ['namespaces'], volumes: true }, 'volumes'],
  ['one that may go, around an object that stays', keep(namespace, 'false'), { staying: [inside] }, 'in use'],
  ['a CRD', crd, {}, 'crds'],
  ['a CRD of an object that stays', crd, { allow: ['crds'], staying: [database] }, 'in use'],
  ['a CRD whose resources own claims', crd, { allow: ['crds'], volumes: true }, 'volumes'],
])('%s', (_name, live, facts, expected) => {
  const removal = decideRemoval(live, { staying: [], allow: [], ...facts });
  expect(removal.action === 'spare' ? removal.because : removal.action).toBe(expected);
});
