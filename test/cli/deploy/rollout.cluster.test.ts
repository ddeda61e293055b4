import { expect, test, vi } from 'vitest';
import { podCauses } from '../../../cli/deploy/pods.js';
import { startRegistry } from '../../package/registry.js';
import { sh } from '../../package/shell.js';
import { needProgram } from '../../support/needs.js';
import { usePlane } from '../../support/plane.js';
import { project, useDeploy } from './support.js';

const plane = usePlane({ controllerManager: false });
const { client, deployed, manager, addPod } = useDeploy(plane);
const podOf = async (name: string) => (await manager(name)).spec.template;

test('--wait names an image that cannot be pulled, and gives up on it before the timeout', async () => {
  await deployed(project('unpulled'));
  await addPod('unpulled', { state: { waiting: { reason: 'ImagePullBackOff' } } });
  const results = await deployed(project('unpulled'), { wait: true, timeout: 3000 });
  const cause = 'Pod manager: container manager is in ImagePullBackOff: a:1 cannot be pulled';
  expect(results.find(({ kind }) => kind === 'Deployment')).toMatchObject({
    action: 'failed',
    message: expect.stringContaining(cause),
  });

  const [explain, live] = [podCauses(client()), await manager('unpulled')];
  expect(await explain(live)).toBe(cause);
  vi.spyOn(Date, 'now').mockReturnValue(Date.now() + 60_000);
  await expect(explain(live)).rejects.toThrow(cause);

  // A Pod of an earlier revision must not fail the deploy that mends it.
  const { selector, template } = live.spec;
  const annotations = { 'deployment.kubernetes.io/revision': '1' };
  const { apiVersion, kind, metadata } = await plane.request<any>(
    'POST',
    '/apis/apps/v1/namespaces/unpulled-system/replicasets',
    {
      metadata: { name: 'old', labels: template.metadata.labels, annotations },
      spec: { selector, template },
    },
  );
  await plane.request('PATCH', '/api/v1/namespaces/unpulled-system/pods/manager', {
    metadata: { ownerReferences: [{ apiVersion, kind, name: metadata.name, uid: metadata.uid }] },
  });
  const at = (revision: string) => ({
    ...live,
    metadata: { ...live.metadata, annotations: { 'deployment.kubernetes.io/revision': revision } },
  });
  await expect(explain(at('1'))).rejects.toThrow(cause);
  expect(await explain(at('2'))).toBeUndefined();
});

test('a tag that was loaded into the nodes restarts the operator, and is not pulled', async () => {
  await deployed(project('loaded'));
  await deployed(project('loaded'));
  const { metadata, spec } = await manager('loaded');
  expect([metadata.generation, spec.template.spec.containers[0].imagePullPolicy]).toEqual([
    2,
    'IfNotPresent',
  ]);
});

test('a tag in a registry is rolled out when it was rebuilt, and only then', async (context) => {
  needProgram(context, 'crane');
  const { host, base } = await startRegistry();
  const deployTag = (name: string, image: string) => deployed(project(name, { image }), { image });
  const image = `${host}/demo:1`;
  for (const build of ['one', 'two']) {
    await sh(`crane mutate ${base}-amd64 --label build=${build} -t ${image}`);
    await deployTag('pushed', image);
    const digest = (await sh(`crane digest ${image}`)).trim();
    expect((await podOf('pushed')).spec.containers[0].image).toBe(`${image}@${digest}`);
  }
  const again = await deployTag('pushed', image);
  expect(again.filter(({ action }) => action !== 'unchanged')).toEqual([]);

  // One that only the nodes can pull is pulled again, unless the Pod shows that it was loaded.
  const hidden = `${host}/hidden:1`;
  for (const [name, imageID, policy] of [
    ['private', `${host}/hidden@sha256:abc`, 'Always'],
    ['kind', 'docker.io/library/import-2026-01-01@sha256:abc', 'IfNotPresent'],
  ] as const) {
    await deployTag(name, hidden);
    await addPod(name, { imageID });
    await deployTag(name, hidden);
    const { metadata, spec } = await podOf(name);
    expect(metadata.annotations).toHaveProperty(['opkit.dev/deployed-at']);
    expect(spec.containers[0]).toMatchObject({ image: hidden, imagePullPolicy: policy });
  }
});
