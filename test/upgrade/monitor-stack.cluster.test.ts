import { expect, test } from 'vitest';
import { MonitorStack } from '../../operators/monitor-stack/kind.js';
import { operator } from '../../operators/operator.js';
import { installDist } from '../support/operator.js';
import { usePlane } from '../support/plane.js';
import { buildRelease, releases } from './release.js';
import { objectsIn } from './stored.js';
import { allReady, runReleased, startTwice } from './takeover.js';

const plane = usePlane();

test('secrets leave the ConfigMaps of the last release, and only a server with a volume restarts', async () => {
  const release = await buildRelease(releases.at(-1)!.commit);
  const namespace = await plane.namespace();
  const { apiVersion, kind } = MonitorStack;
  const stacks = `/apis/${apiVersion}/namespaces/${namespace}/monitorstacks`;
  const old = await runReleased(plane, release.folder, 'opkit');
  const [config, storage, off] = ['# hunter2', { size: '1Gi' }, { enabled: false }];
  const specs = {
    bare: { prometheus: { config }, grafana: { dashboards: [{ name: 'a', url: 'http://a?key=hunter2' }] } },
    stored: {
      prometheus: { storage, remoteWrite: [{ url: 'http://a', headers: { Key: 'hunter2' } }] },
      grafana: off,
    },
    plain: { prometheus: { storage }, grafana: off },
    filling: { prometheus: { storage }, grafana: off },
  };
  for (const [name, spec] of Object.entries(specs))
    await plane.request('POST', stacks, { apiVersion, kind, metadata: { name }, spec });
  await allReady(plane, namespace, stacks);
  await old.kill('SIGTERM');

  const templates = async () =>
    Object.fromEntries(
      Object.values(await objectsIn(plane, namespace, ['sts,deploy'])).map(({ metadata, spec }) => [
        metadata.name,
        JSON.stringify(spec.template),
      ]),
    );
  const before = await templates();
  const restarted = async () =>
    Object.entries(await templates())
      .flatMap(([name, now]) => (now === before[name] ? [] : name))
      .sort();
  const readable = async () => JSON.stringify(await objectsIn(plane, namespace, ['cm,sts,deploy,job']));
  expect((await readable()).match(/hunter2/g)).toHaveLength(3);

  const running = await startTwice(plane, operator, await installDist(plane));
  await expect.poll(readable).not.toContain('hunter2');
  await allReady(plane, namespace, stacks);
  expect(await restarted()).toEqual(['stored-prometheus']);
  expect((await plane.request<any>('GET', `${stacks}/bare`)).status.warnings).toHaveLength(2);

  // Over its bound it would lose samples, so only the warning comes, also where it restarts anyway.
  const measure = (usedPercent: number) =>
    plane.request('PATCH', `${stacks}/filling/status`, { status: { volume: { usedPercent } } });
  await measure(80);
  await expect
    .poll(async () => (await plane.request<any>('GET', `${stacks}/filling`)).status.warnings)
    .toEqual([expect.stringContaining('has no bound yet')]);
  expect(await restarted()).toEqual(['stored-prometheus']);
  await plane.request('PATCH', `${stacks}/filling`, { spec: { prometheus: { retention: '1y' } } });
  const filling = async () => (await templates())['filling-prometheus'];
  await expect.poll(filling).toContain('retention.time=1y');
  expect(Object.values(await templates()).join()).not.toContain('retention.size');
  const bringBack = async () => {
    await plane.request('PATCH', `${stacks}/filling`, { spec: { prometheus: off } });
    await expect.poll(filling).toBeUndefined();
    await plane.request('PATCH', `${stacks}/filling`, { spec: { prometheus: { enabled: true } } });
    await expect.poll(filling).toBeDefined();
    return filling();
  };
  expect(await bringBack()).not.toContain('retention.size');
  await measure(70);
  await expect.poll(filling).toContain('retention.size');
  await measure(10);
  expect(await bringBack()).toContain('retention.size');

  // Grafana's files move when it needs a new Pod anyway.
  const secret = `/api/v1/namespaces/${namespace}/secrets/bare-grafana-password`;
  await plane.request('PATCH', secret, { stringData: { password: 'another' } });
  await expect.poll(restarted).toEqual(['bare-grafana', 'filling-prometheus', 'stored-prometheus']);
  const after = await templates();
  expect(after['bare-grafana']).toContain('"secretName":"bare-grafana-downloads"');
  expect(after['bare-grafana']).not.toContain('opkit.dev/config');
  await running.stop();
});
