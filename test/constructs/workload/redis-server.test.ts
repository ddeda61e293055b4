import { Chart, Testing } from 'cdk8s';
import { RedisServer } from 'cdk8s-operator-kit/constructs';
import { expect, test } from 'vitest';

function render(props: object) {
  const chart = new Chart(Testing.app(), 'chart', { namespace: 'team' });
  const passwordSecretRef = { name: 'mine', key: 'word' };
  const { endpoint } = new RedisServer(chart, 'server', { name: 'cache', passwordSecretRef, ...props });
  const objects = Testing.synth(chart);
  return { endpoint, objects, pod: objects.at(-1).spec.template.spec };
}

test('puts the Service, the server and its probe on one port, and the data on the claim', () => {
  const { endpoint, objects, pod } = render({ port: 6375, storage: { size: '1Gi', storageClass: 'fast' } });
  expect(objects).toMatchSnapshot();
  const [service, claim] = objects;
  expect(endpoint).toBe('cache-redis.team.svc:6375');
  expect(service.spec.ports).toEqual([{ name: 'redis', port: 6375, targetPort: 'redis' }]);
  expect(pod.containers[0].ports).toEqual([{ name: 'redis', containerPort: 6375 }]);
  expect(JSON.stringify(objects)).not.toContain('6379');
  expect(claim.spec).toMatchObject({ storageClassName: 'fast', resources: { requests: { storage: '1Gi' } } });
  expect(pod.volumes).toEqual([{ name: 'data', persistentVolumeClaim: { claimName: claim.metadata.name } }]);
});

test('it has a volume unless it says that it is ephemeral', () => {
  expect(render({}).objects[1].spec.resources.requests).toEqual({ storage: '1Gi' });
  expect(() => render({ storage: { ephemeral: true, size: '1Gi' } })).toThrow('storage.size is set beside');
  const { objects, pod } = render({ storage: { ephemeral: true } });
  expect(objects.map(({ kind }) => kind)).toEqual(['Service', 'StatefulSet']);
  expect(pod.volumes).toEqual([{ name: 'data', emptyDir: {} }]);
});
