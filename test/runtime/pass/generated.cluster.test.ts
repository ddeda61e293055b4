import { ConfigMap, progressing, Secret } from 'cdk8s-operator-kit';
import { expect, test } from 'vitest';
import { usePlane } from '../../support/plane.js';
import { readyOf } from '../fixtures.js';
import { useScripts } from '../scripted.js';

const plane = usePlane({ controllerManager: false });
const site = useScripts(plane);

test('a generated value is blanked in what the pass says', async () => {
  const { start, events } = await site({
    render({ add, pass }) {
      const password = pass.generated('web', 'password');
      add(Secret, { stringData: { password } });
      pass.event('Normal', 'Tried', `with ${password}`);
      return progressing('Refused', `${password} is wrong`);
    },
  });
  expect(readyOf(await start('Refused')).message).toBe('[redacted] is wrong');
  await expect.poll(events).toMatchObject([{ message: 'with [redacted]' }]);
});

test('a value that is generated and not rendered is refused', async () => {
  const { start } = await site({
    render: ({ add, pass }) => void add(ConfigMap, { data: { token: pass.generated('web', 'token') } }),
  });
  expect(readyOf(await start('InvalidChild')).message).toContain('would be new in each pass');
});

test('so is one that is first asked for in reconcile', async () => {
  const { start } = await site({
    render: ({ add }) => void add(Secret),
    reconcile: ({ pass }) => void pass.generated('web', 'token'),
  });
  expect(readyOf(await start('InvalidChild')).message).toContain('would be new in each pass');
});

test('so is one that an earlier step would get before it is stored', async () => {
  const { start, get, change } = await site({
    render({ add, pass, value }) {
      const token = pass.generated('web', 'token');
      const steps = [add(ConfigMap, { data: { token } }), add(Secret, { stringData: { token } })];
      pass.order(...(value === '1' ? steps : steps.reverse()));
    },
  });
  expect(readyOf(await start('InvalidChild')).message).toContain('put the Secret first in order()');
  expect(await get(ConfigMap, 'web')).toBeUndefined();
  await change('2');
  expect(btoa((await get(ConfigMap, 'web')).data.token)).toBe((await get(Secret, 'web')).data.token);
});

test.each(['true', 'orphan'])('a generated value survives opkit.dev/recreate: %s', async (how) => {
  const { start, get, change } = await site({
    render: ({ add, pass, value }) =>
      void add(Secret, {
        metadata: { annotations: { 'opkit.dev/recreate': how } },
        immutable: true,
        stringData: { password: pass.generated('web', 'password'), value },
      }),
  });
  await start();
  const { password } = (await get(Secret, 'web')).data;
  expect(readyOf(await change('2', 'ImmutableField')).message).toContain('could delete stored data');
  const { data, metadata } = await get(Secret, 'web');
  expect([data.password, metadata.deletionTimestamp]).toEqual([password, undefined]);
});
