// No kubelet runs here, so the test writes what one would. test/e2e/pod-status.e2e.ts has a real one.
import { setTimeout as sleep } from 'node:timers/promises';
import { Job, Pod, Secret } from 'cdk8s-operator-kit';
import { expect, test } from 'vitest';
import { usePlane } from '../../support/plane.js';
import { useScripts } from '../scripted.js';

const plane = usePlane({ controllerManager: false });
const release = { pods: true };
const site = useScripts(plane, release);

test.for(['its own', "another's"])('output is quoted only while %s Secret is as it was', async (whose) => {
  const containers = [{ name: 'main', image: 'app:1', envFrom: [{ secretRef: { name: 'web' } }] }];
  const spec = { restartPolicy: 'Never', containers };
  const stringData = (value: string) => ({ PASSWORD: `correct-horse-${value}` });
  const { start, create, get, patch, ready, change, settled } = await site(
    {
      render({ add, value }) {
        if (whose === 'its own') add(Secret, { stringData: stringData(value) });
        add(Job, { spec: { template: { spec } } });
      },
    },
    release,
  );
  if (whose !== 'its own') await create(Secret, 'web', { stringData: stringData('1') });
  await start('Progressing');
  const { labels } = (await get(Job, 'web')).spec.template.metadata;
  await create(Pod, 'web-1', { metadata: { labels }, spec });
  const state = { terminated: { exitCode: 1, message: 'bad correct-horse-1' } };
  const containerStatuses = [
    { name: 'main', image: 'app:1', imageID: '', ready: false, restartCount: 0, state },
  ];
  await patch(Pod, 'web-1/status', { status: { phase: 'Failed', containerStatuses } });
  const message = async () => (await ready()).message;
  await expect.poll(message).toMatch(/exited with code 1: bad \[redacted\]$/);

  // The server's times are in whole seconds.
  await sleep(1100);
  if (whose === 'its own') await change('2', 'Progressing');
  else await patch(Secret, 'web', { stringData: stringData('2') });
  await settled();
  await expect.poll(message).toMatch(/exited with code 1$/);
});
