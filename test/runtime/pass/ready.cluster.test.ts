// What Ready says while there is nothing that the operator can do.
import { ConfigMap, Namespace, PersistentVolumeClaim, StorageClass } from 'cdk8s-operator-kit';
import { expect, test } from 'vitest';
import { usePlane } from '../../support/plane.js';
import { readyOf } from '../fixtures.js';
import { App, useScripts } from '../scripted.js';

const plane = usePlane({ controllerManager: false });
const site = useScripts(plane);
const claim = { spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } } };

test('a claim that waits for its first Pod holds nothing up', async () => {
  const { start, create } = await site({
    render: ({ add }) =>
      void add(PersistentVolumeClaim, { spec: { ...claim.spec, storageClassName: 'lazy' } }),
  });
  await create(StorageClass, 'lazy', {
    provisioner: 'example.com/disks',
    volumeBindingMode: 'WaitForFirstConsumer',
  });
  expect(readyOf(await start()).status).toBe('True');
});

test('a resource does not look healthy before its first pass, and its controller sees no status then', async () => {
  const seen: unknown[] = [];
  const { create, restart } = await site({ render: ({ self }) => void seen.push(self.status) });
  await restart(async () =>
    expect((await create(App, 'web', { spec: {} })).status).toEqual({ observedGeneration: -1 }),
  );
  expect(seen).toEqual([undefined]);
});

test('nothing is created in a namespace that is being deleted, and that is no error', async () => {
  const {
    start,
    namespace,
    get,
    reaches,
    running,
    delete: remove,
  } = await site({ render: ({ add }) => void add(ConfigMap) });
  await start();
  await remove(Namespace, namespace);
  const probe = ['-n', namespace, 'create', 'configmap', 'probe', '--dry-run=server'];
  await expect.poll(async () => (await plane.tryKubectl(probe)).code).toBe(1);
  await remove(ConfigMap, 'web');
  await reaches('NamespaceTerminating');
  expect(await get(ConfigMap, 'web')).toBeUndefined();
  expect(running().logs.filter(({ level }) => level === 'error')).toEqual([]);
});
