import { join } from 'node:path';
import { apply, deleteManifests, diff } from 'cdk8s-operator-kit/apply';
import { ConfigMap } from 'cdk8s-operator-kit/client';
import { expect, test } from 'vitest';
import { usePlane } from '../support/plane.js';
import { configMap, failure, root, useClient } from './support.js';

const plane = usePlane({ controllerManager: false });
const client = useClient(plane);
const file = join(root, 'test/apply/fixtures/four-config-maps.yaml');
const outcomes = (results: readonly { action: string }[]) => [
  ...new Set(results.map(({ action }) => action)),
];

test('each page but the last says that more follow', async () => {
  const more = [];
  for await (const page of client()
    .resource(ConfigMap, await plane.namespace())
    .pages({ pageSize: 8 }))
    more.push(!!page.more);
  expect(more).toEqual([true, true, false]);
});

test("objects that are not on a list's first page are found by apply, diff, wait and delete", async () => {
  const options = { namespace: await plane.namespace() };
  const configMaps = client().resource(ConfigMap, options.namespace);
  expect(outcomes(await apply(client(), file, options))).toEqual(['created']);
  expect(outcomes(await apply(client(), file, { ...options, wait: true }))).toEqual(['unchanged']);
  expect((await diff(client(), file, options)).map((each) => each.diff).join('')).toBe('');

  for (const name of ['z1', 'z2', 'z3', 'z4'])
    await configMaps.patch(name, { merge: { metadata: { finalizers: ['example.com/held'] } } });
  const { results } = await failure(deleteManifests(client(), file, { ...options, timeoutMs: 0 }));
  expect(results.map(({ message }) => message)).toEqual(
    Array(4).fill(expect.stringContaining('held by the finalizer example.com/held')),
  );
});

test('a key that kubectl applied goes', async () => {
  const namespace = await plane.namespace();
  await plane.kubectl(['apply', '-n', namespace, '-f', '-'], {
    input: configMap('z1', { a: 'b', old: 'x' }),
  });
  await apply(client(), file, { namespace });
  expect((await client().resource(ConfigMap, namespace).get('z1')).data).toEqual({ a: 'b' });
});
