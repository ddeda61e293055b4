import { Testing } from 'cdk8s';
import { access, ConfigMap, defineOperator, defineWebhook, Namespace, Secret } from 'cdk8s-operator-kit';
import { OperatorChart } from 'cdk8s-operator-kit/constructs';
import { expect, test } from 'vitest';
import { admitted } from '../../cli/preview/admit.js';

const validate = () => undefined;
const condition = { name: 'a', expression: 'true' };

test.for([
  [{ validate, operations: [] }, 'validate would never be called; add CREATE or UPDATE to operations'],
  [{ validate, operations: ['CREATE', 'DELETE'] }, 'operations has DELETE, for which it has no function'],
  [{ validate, operations: ['create'] }, 'operations has create, for which it has no function'],
  [{ validate, validateDelete: validate, operations: ['UPDATE'] }, 'validateDelete would never be called'],
  [{ validate, reinvocationPolicy: 'IfNeeded' }, 'reinvocationPolicy is for a webhook that has default'],
  [{ validate, matchConditions: [condition, condition] }, 'two matchConditions are named "a"'],
  [
    { validate, matchConditions: Array(65).fill(condition) },
    'it has 65 matchConditions; the API server takes 64',
  ],
  [{ validate, uses: { maps: access(ConfigMap, 'read', 'patch') } }, 'uses.maps: a webhook can only read'],
] as const)('a webhook that cannot work is refused: %j', ([props, message]) => {
  expect(() => defineWebhook(ConfigMap, props as never)).toThrow(message);
});

const seen: unknown[] = [];
const webhook = defineWebhook(ConfigMap, {
  operations: ['CREATE'],
  reinvocationPolicy: 'IfNeeded',
  matchConditions: [condition],
  namespaceSelector: { matchLabels: { team: 'a' } },
  uses: {
    secrets: access(Secret, 'read'),
    maps: access(ConfigMap, 'read').matching('shared'),
    namespaces: access(Namespace, 'read'),
  },
  default() {},
  async validate(_map, _request, { secrets, maps, namespaces }) {
    const names = (objects: { metadata: { name: string } }[]) => objects.map(({ metadata }) => metadata.name);
    seen.push((await secrets.get('key'))?.data, await secrets.get('key', 'b'), await maps.get('private'));
    seen.push(names(await maps.list()), names(await maps.list({ allNamespaces: true })));
    seen.push((await namespaces.get('a'))?.kind, Object.keys((await secrets.list())[0]!));
  },
});
const operator = defineOperator({ name: 'maps', controllers: [], webhooks: [webhook] });
const synth = (props: object) =>
  Testing.synth(new OperatorChart(Testing.app(), 'a', { operator, image: 'a:1', ...props }));
const rulesOf = (objects: any[], kind: string) =>
  objects
    .find((each) => each.kind === kind && each.metadata.name === 'maps-manager-role')
    .rules.map(({ resources, verbs }: any) => `${resources} ${verbs}`);

test('the chart carries the options, and grants reading and no more', () => {
  const objects = synth({ watchNamespaces: ['a'] });
  const [mutating, validating] = objects.flatMap(({ webhooks = [] }) => webhooks);
  const common = { matchConditions: [condition], rules: [{ operations: ['CREATE'] }] };
  expect([mutating, validating]).toMatchObject([{ ...common, reinvocationPolicy: 'IfNeeded' }, common]);
  expect(validating).not.toHaveProperty('reinvocationPolicy');
  expect(rulesOf(objects, 'Role')).toEqual(['configmaps get,list', 'secrets get,list']);
  expect(rulesOf(objects, 'ClusterRole')).toEqual(['namespaces get,list']);
});

test('watchNamespaceSelector reaches the manager, its rights and the webhooks', () => {
  const watchNamespaceSelector = { matchLabels: { team: 'b' } };
  const objects = synth({ watchNamespaceSelector });
  const { spec } = objects.find(({ kind }) => kind === 'Deployment').spec.template;
  expect(spec.containers[0].args).toContain('--namespace-selector=team=b');
  expect(rulesOf(objects, 'ClusterRole')).toContain('namespaces get,list,watch');
  const { namespaceSelector } = objects.flatMap(({ webhooks = [] }) => webhooks)[0];
  expect(namespaceSelector.matchLabels).toEqual({ team: 'a' });
  expect(namespaceSelector.matchExpressions).toContainEqual({ key: 'team', operator: 'In', values: ['b'] });

  expect(() => synth({ watchNamespaceSelector, watchNamespaces: ['a'] })).toThrow('not both');
  expect(() => synth({ watchNamespaceSelector: {} })).toThrow('watchNamespaceSelector is empty');
  expect(() => synth({ watchNamespaceSelector: { team: 'a' } })).toThrow('put labels under matchLabels');
});

test('under opkit render it reads the rest of the input', async () => {
  const object = (kind: string, name: string, namespace?: string, labels?: object): any => ({
    ...{ apiVersion: 'v1', kind, metadata: { name, namespace, labels } },
    ...(kind === 'Secret' && { data: { key: 'YQ==' } }),
  });
  const shared = { shared: 'yes' };
  const input = [
    object('ConfigMap', 'self', 'a', shared),
    object('ConfigMap', 'near', 'a', shared),
    object('ConfigMap', 'far', 'b', shared),
    object('ConfigMap', 'private', 'a'),
    object('Secret', 'key', 'a'),
    object('Namespace', 'a'),
  ];
  const warnings: string[] = [];
  await admitted(operator, input[0], input, (message) => warnings.push(message));
  expect(seen).toEqual([
    ...[{ key: 'YQ==' }, undefined, undefined],
    ...[['near'], ['near', 'far']],
    ...['Namespace', ['apiVersion', 'kind', 'metadata']],
  ]);
  expect(warnings[0]).toContain('as if its matchConditions held');
});
