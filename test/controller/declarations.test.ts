import {
  access,
  ConfigMap,
  defineController,
  defineOperator,
  Namespace,
  Pod,
  Secret,
  StatefulSet,
  waiting,
} from 'cdk8s-operator-kit';
import { expect, test } from 'vitest';
import { rightsOf, toRules } from '../../src/controller/rbac.js';
import { Site } from '../runtime/fixtures.js';
import { typeErrorsIn } from '../support/type-errors.js';

const reconcile = () => undefined;
const render = reconcile;
const rulesOf = (props: any) =>
  toRules(rightsOf(defineController(Site, props))).map(
    ({ resources, verbs }) => `${resources}: ${verbs.join(' ')}`,
  );

test('undeclared access does not compile', () => {
  expect(typeErrorsIn('test/controller/typed-use.ts')).toEqual([]);
});

test('the RBAC holds what is declared, and no more', () => {
  expect(
    rulesOf({ uses: { pods: access(Pod, 'read'), maps: access(ConfigMap, 'delete') }, reconcile }),
  ).toEqual([
    'configmaps: delete',
    'events: create patch',
    'pods: get list watch',
    'sites: get list patch watch',
    'sites/status: update',
  ]);
  expect(rulesOf({ owns: [ConfigMap], render, finalize: reconcile })).toEqual([
    'configmaps: create delete get list patch watch',
    'events: create patch',
    'persistentvolumeclaims: list',
    'sites: get list patch watch',
    'sites/finalizers: update',
    'sites/status: update',
  ]);
  const more = rulesOf({
    owns: [StatefulSet],
    render,
    pods: true,
    uses: { pods: access(Pod, 'logs', 'exec', 'evict') },
  });
  expect(more.filter((rule) => /^(pods|events)/.test(rule))).toEqual([
    'events: create list patch watch',
    'pods: delete get list watch',
    'pods/eviction: create',
    'pods/exec: create get',
    'pods/log: get',
  ]);
});

test.each<[string, () => unknown]>([
  ['render, reconcile or both', () => defineController(Site, {} as any)],
  ["'exec' is for Pods", () => access(ConfigMap, 'exec')],
  ['cannot own a cluster-scoped Namespace', () => defineController(Site, { owns: [Namespace], render })],
  ['read the data of every Secret', () => defineController(Secret, { reconcile })],
  ['"only" is empty', () => defineController(Secret, { only: {}, reconcile })],
  ['timeoutMs is 0', () => defineController(Site, { reconcile, timeoutMs: 0 })],
  ['may not hold "*"', () => defineController(Site, { owns: [], render, grants: [{ verbs: ['*'] }] })],
  ['may not hold "bind"', () => defineController(Site, { owns: [], render, grants: [{ verbs: ['bind'] }] })],
  ['Label selector', () => access(Pod, 'read').matching('a=b=c')],
  ['matchingFields: spec.nodeName=a,b', () => access(Pod, 'read').matchingFields({ 'spec.nodeName': 'a,b' })],
  ['not one word in CamelCase', () => waiting('cluster missing')],
  ['lower-case letters', () => defineOperator({ name: 'My Operator', controllers: [] })],
  [
    'has two controllers',
    () =>
      defineOperator({
        name: 'a',
        controllers: ['x', 'y'].map((name) => defineController(Site, { name, reconcile })),
      }),
  ],
  [
    'controllers site and extra both own configmaps',
    () =>
      defineOperator({
        name: 'a',
        controllers: [{}, { name: 'extra', writesStatus: false }].map((props) =>
          defineController(Site, { ...props, owns: [ConfigMap], render }),
        ),
      }),
  ],
  [
    'may have 63 characters',
    () =>
      defineOperator({
        name: 'a',
        controllers: [defineController(Site, { name: 'x'.repeat(62), writesStatus: false, reconcile })],
      }),
  ],
  [
    '"writesStatus" is false',
    () => defineController(Site, { writesStatus: false, reconcile, status: () => ({}) }),
  ],
])('a mistake is refused at once: %s', (message, declare) => expect(declare).toThrow(message));
