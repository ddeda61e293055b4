import { expect, test } from 'vitest';
import { needControllerManager } from '../../support/needs.js';
import { markReady } from '../../support/operator.js';
import { useSite, workloads, type Place } from './site.js';

const { plane, place } = useSite('monitorstacks');

const claim = (here: Place) => here.get('persistentvolumeclaims', 'demo-prometheus-data');
const storage = (fields: object | null) => ({
  prometheus: { storage: fields },
  grafana: { storage: { ephemeral: true } },
});
// A generated password stays beside a volume.
const kept = ['PersistentVolumeClaim demo-prometheus-data', 'Secret demo-grafana-password'];

test('grows once it is bound, but neither shrinks nor changes its class', async () => {
  const here = await place();
  await here.create(storage({ size: '1Gi', storageClass: 'growing' }));
  await here.change(storage({ size: '2Gi' }));
  expect((await claim(here)).spec.resources.requests.storage).toBe('1Gi');
  await markReady(plane, here.namespace);
  await expect.poll(async () => (await claim(here)).spec.resources.requests.storage).toBe('2Gi');
  const args = async () => (await workloads(here))[0].spec.template.spec.containers[0].args;
  const capacity = (size: string) =>
    here.patch('persistentvolumeclaims', 'demo-prometheus-data/status', {
      status: { capacity: { storage: size } },
    });
  await capacity('1Gi');
  await expect.poll(args).toContain('--storage.tsdb.retention.size=858993459B');
  await capacity('2Gi');
  await expect.poll(args).toContain('--storage.tsdb.retention.size=1717986918B');
  await here.rollOut();

  const small = await here.change(storage({ size: '2G' }), 'VolumeCannotShrink');
  expect(small.status.message).toMatch(/^spec.prometheus.storage.size is 2G, .* use at least 2Gi/);
  const other = await here.change(storage({ size: '2048Mi', storageClass: 'fast' }), 'VolumeClassFixed');
  expect(other.status.message).toMatch(/storageClass is fast, .* use growing/);
  await here.change(storage({ storageClass: null }), 'Reconciled');
  expect((await claim(here)).spec.storageClassName).toBe('growing');
});

test("gives the server's reason when its class cannot grow", async () => {
  const here = await place();
  await here.create(storage({ size: '1Gi' }));
  await here.rollOut();
  const { status } = await here.change(storage({ size: '2Gi' }), 'ReconcileError');
  expect(status).toMatchObject({
    phase: 'Failed',
    message: expect.stringContaining('must support resize'),
  });
  await here.change(storage({ size: '1Gi' }), 'Reconciled');
});

test('outlives disabling and deletion, and is found again', async (context) => {
  needControllerManager(context);
  const here = await place();
  await here.create(storage({ size: '1Gi' }));
  const { uid } = (await claim(here)).metadata;
  await here.change({ prometheus: { enabled: false }, grafana: { enabled: false } }, 'Reconciled');
  expect(await here.names()).toEqual(kept);
  await here.change({ prometheus: { enabled: true }, grafana: { enabled: true } });
  await here.remove();
  await expect.poll(here.names).toEqual(kept);
  await here.create(storage({ size: '1Gi' }));
  expect((await claim(here)).metadata).toMatchObject({ uid });
});

test.for([
  ['is disabled', { prometheus: { enabled: false, storage: { retain: true } } }],
  ['becomes ephemeral', storage({ size: null, retain: null, ephemeral: true })],
] as const)('stays when retain is turned on as it %s', async ([, spec], context) => {
  needControllerManager(context);
  const here = await place();
  await here.create(storage({ size: '1Gi', retain: false }));
  await here.change(spec);
  await here.rollOut();
  await here.remove();
  await expect.poll(here.names).toEqual(kept);
  const { metadata } = await claim(here);
  expect([metadata.deletionTimestamp, metadata.ownerReferences]).toEqual([undefined, undefined]);
});

test('goes when the spec says so', async (context) => {
  needControllerManager(context);
  const [disabled, deleted] = [await place(), await place()];
  await disabled.create(storage({ size: '1Gi' }));
  await disabled.change({ prometheus: { enabled: false, storage: { retain: false } } });
  await expect.poll(disabled.names).not.toContain(kept[0]);
  await deleted.create(storage({ size: '1Gi', retain: false }));
  await deleted.remove();
  await expect.poll(deleted.names).toEqual([]);
});

test('says what to do on a cluster with no default StorageClass', async () => {
  const { status } = await (await place()).create({});
  for (const program of ['prometheus', 'grafana'])
    expect(status.message).toContain(`set spec.${program}.storage.storageClass`);
});

test('a claim that is swapped for an emptyDir by hand is put back', async () => {
  const here = await place();
  await here.create({});
  await here.rollOut();
  await here.expectClaimPutBack('statefulsets', 'demo-prometheus');
  await here.expectClaimPutBack('deployments', 'demo-grafana');
});
