import { Chart, Testing } from 'cdk8s';
import { ConfigMap, Deployment, externalKind, Namespace } from 'cdk8s-operator-kit/client';
import { GitSync, type GitSyncProps } from 'cdk8s-operator-kit/constructs';
import { expect, test } from 'vitest';

function synth(props: Partial<GitSyncProps> = {}) {
  const chart = new Chart(Testing.app(), 'chart', { namespace: 'ops' });
  new GitSync(chart, 'sync', {
    repository: 'https://example.com/shop.git',
    image: 'opkit:1',
    kinds: [Deployment],
    ...props,
  });
  return Testing.synth(chart);
}

function rights(props: Partial<GitSyncProps>) {
  return synth(props).flatMap(({ rules = [], metadata }) =>
    rules.map((rule: any) =>
      `${metadata.namespace ?? 'cluster'}: ${rule.verbs} ${rule.resources} ${rule.resourceNames ?? ''}`.trim(),
    ),
  );
}

test('by default it only polls, and may not delete', () => {
  const objects = synth();
  expect(objects.map(({ kind }) => kind)).toEqual([
    'ServiceAccount',
    'Role',
    'RoleBinding',
    'Deployment',
    'Service',
  ]);
  expect(objects.at(-1).spec.ports).toEqual([{ name: 'status', port: 8081, targetPort: 'status' }]);
  expect(rights({})).toEqual(['ops: create,get,list,patch deployments']);
});

test('rights cover just the kinds and namespaces named', () => {
  expect(rights({ kinds: [ConfigMap, Namespace], namespaces: ['a', 'b'] })).toEqual([
    'a: create,get,list,patch configmaps',
    'b: create,get,list,patch configmaps',
    'cluster: create,get,list,patch namespaces',
  ]);
  expect(rights({ prune: true })).toContain('ops: list persistentvolumeclaims');
  const Widget = externalKind({ group: 'example.com', version: 'v1', kind: 'Widget', plural: 'widgets' });
  expect(rights({ kinds: [Widget], namespaces: 'all', prune: true })).toEqual([
    'cluster: create,delete,get,list,patch widgets',
    'cluster: list persistentvolumeclaims',
    'cluster: list statefulsets',
    'ops: create configmaps',
    'ops: get,patch configmaps ops.git-sync.applyset',
  ]);
});

test('an argument is safe from the expansion of variables', () => {
  const { spec } = synth({ path: '$(HOME)' }).find(({ kind }) => kind === 'Deployment');
  expect(spec.template.spec.containers[0].args).toContain('--path=$$(HOME)');
});

test.each<[Partial<GitSyncProps>, string]>([
  [{ repository: 'git@example.com:shop.git' }, 'SSH is not supported'],
  [{ repository: 'https://me:secret@example.com/shop.git' }, 'put a token in a Secret'],
  [{ repository: 'http://example.com/shop.git', token: { name: 'a', key: 'b' } }, 'not sent over http://'],
  [{ kinds: [] }, 'kinds is empty'],
  [{ namespaces: [] }, 'namespaces is empty'],
  [{ namespaces: ['Shop'] }, '"Shop" is not the name of a namespace'],
  [{ path: '../a' }, 'may not hold ".."'],
  [{ interval: '60' }, 'use 1s to 24h'],
])('%j is refused', (props, message) => {
  expect(() => synth(props)).toThrow(message);
});
