import { describe, expect, test } from 'vitest';
import { installOperator } from '../support/operator.js';
import { usePlane } from '../support/plane.js';
import { operator as shopOperator } from './project/operators/operator.js';
import { buildRelease, releases } from './release.js';
import { countWrites, expectUndisturbed, objectsIn } from './stored.js';
import { allReady, buildProject, runReleased, startTwice } from './takeover.js';

describe.each(releases)("an author's operator, from format $format", ({ format, commit }) => {
  const plane = usePlane({ audit: true });
  const get = (path: string) => plane.request<any>('GET', path);
  // Format 1 left each with another record of which fields are the operator's.
  const histories = ['created', 'updated', 'reshaped'];
  const resources = ['cm,secret,pvc,deploy,job'];
  let namespace: string;
  let shops: string;
  let before: Record<string, any>;
  let after: Record<string, any>;
  let repeated: unknown;
  const setSpec = (name: string, spec: object) => plane.request('PATCH', `${shops}/${name}`, { spec });
  const childrenOf = (objects: Record<string, any>, names: string[]) =>
    Object.fromEntries(Object.entries(objects).filter(([id]) => names.includes(id.split(/[/-]/)[1]!)));

  plane.beforeAll(async () => {
    const old = await runReleased(plane, await buildProject(await buildRelease(commit)), 'shops');

    namespace = await plane.namespace();
    shops = `/apis/upgrade.example.com/v1/namespaces/${namespace}/shops`;
    for (const name of [...histories, 'meanwhile', 'deleted']) {
      const spec = { extra: name !== 'reshaped' };
      await plane.request('POST', shops, {
        apiVersion: 'upgrade.example.com/v1',
        kind: 'Shop',
        metadata: { name },
        spec,
      });
    }
    await allReady(plane, namespace, shops);
    await setSpec('updated', { greeting: 'welcome' });
    await setSpec('reshaped', { extra: true });
    await allReady(plane, namespace, shops);
    await old.kill('SIGTERM');
    before = await objectsIn(plane, namespace, resources);

    await setSpec('meanwhile', { extra: false });
    const writes = await countWrites(plane, namespace);
    const running = await startTwice(plane, shopOperator, await installOperator(plane, shopOperator));
    await allReady(plane, namespace, shops);
    await running.settled();
    after = await objectsIn(plane, namespace, resources);
    repeated = (await writes()).filter(([id]) => !id.endsWith('/meanwhile'));
  });

  test('starts from each record of field ownership that the release wrote', () => {
    const operations = (name: string) =>
      before[`ConfigMap/${name}`].metadata.managedFields
        .map(({ manager, operation }: any) => (manager.endsWith('-create') ? 'create' : operation))
        .sort();
    expect(histories.map(operations)).toEqual(
      format === 1 ? [['create'], ['Apply', 'create'], ['Apply']] : [['Apply'], ['Apply'], ['Apply']],
    );
  });

  test('takes over its children', () => {
    const untouched = childrenOf(before, [...histories, 'deleted']);
    expect(Object.keys(untouched)).toHaveLength(24);
    expectUndisturbed(untouched, after);
    expect(repeated).toEqual([]);
  });

  // "meanwhile" lost the field while no operator ran, so the removal is the new release's first write.
  test.each([...histories, 'meanwhile'])('removes what the release wrote for "%s"', async (name) => {
    const withExtra = (objects: Record<string, any>) =>
      Object.entries(childrenOf(objects, [name]))
        .filter(([, object]) => JSON.stringify(object).includes('"extra"'))
        .map(([id]) => id);
    expect(withExtra(before)).toHaveLength(6);
    await setSpec(name, { extra: false });
    await allReady(plane, namespace, shops);

    const now = await objectsIn(plane, namespace, resources);
    expect(withExtra(now)).toEqual([]);
    expect(now[`Secret/${name}`].data.password).toBe(before[`Secret/${name}`].data.password);
    for (const id of [`Job/${name}`, `PersistentVolumeClaim/${name}`])
      expect(now[id].metadata.uid, id).toBe(before[id].metadata.uid);
  });

  test('does not run a Job again that finished under the release and is removed after the upgrade', async () => {
    await plane.kubectl(['delete', 'job', 'created', '-n', namespace]);
    await setSpec('created', { greeting: 'again' });
    await allReady(plane, namespace, shops);
    expect(await objectsIn(plane, namespace, ['job'])).not.toHaveProperty(['Job/created']);
  });

  test("lifts the release's finalizer, and keeps the volume for a resource that is made again", async () => {
    const { apiVersion, kind, metadata } = await get(`${shops}/deleted`);
    expect(metadata.finalizers).toHaveLength(1);
    await plane.request('DELETE', `${shops}/deleted`);
    await expect.poll(() => get(`${shops}/deleted`).catch(({ code }) => code)).toBe(404);
    // The garbage collector may take half a minute to learn of a new CRD.
    await plane.kubectl([
      'delete',
      'cm,secret,deploy,job',
      'deleted',
      'deleted-extra',
      '-n',
      namespace,
      '--ignore-not-found',
    ]);

    await plane.request('POST', shops, { apiVersion, kind, metadata: { name: 'deleted' }, spec: {} });
    await allReady(plane, namespace, shops);
    const id = 'PersistentVolumeClaim/deleted';
    expectUndisturbed({ [id]: before[id] }, await objectsIn(plane, namespace, ['pvc']));
  });
});
