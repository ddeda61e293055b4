import { PassThrough } from 'node:stream';
import { z } from 'cdk8s-operator-kit';
import { apply, readManifests } from 'cdk8s-operator-kit/apply';
import { expect, test, vi } from 'vitest';
import { refuseBreakingChanges } from '../../../cli/deploy/breaking.js';
import { refuseIfDeployed } from '../../../cli/deploy/running.js';
import { applicable, removable } from '../../../cli/ownership.js';
import { removeObjects } from '../../../cli/removal.js';
import { lookUp, opkit, root } from '../../apply/support.js';
import { sh } from '../../package/shell.js';
import { usePlane } from '../../support/plane.js';
import { crdIn, project, useDeploy } from './support.js';

const plane = usePlane({ controllerManager: false });
const { client, deployed } = useDeploy(plane);
const kubectl = (input: any, ...args: string[]) => plane.kubectl([...args, '-f', '-'], { input });
const stored = ({ metadata }: any) =>
  lookUp(plane, `/apis/apiextensions.k8s.io/v1/customresourcedefinitions/${metadata.name}`);
const unlabelled = (crd: any) => ({ ...crd, metadata: { name: crd.metadata.name } });
const removableKinds = async (objects: any[]) =>
  (await removable(client(), objects, objects)).map(({ kind }) => kind);

const ways: Record<string, (theirs: any[], ours: any[]) => Promise<unknown>> = {
  deploy: (theirs) => deployed(theirs),
  kubectl: (theirs) => kubectl(unlabelled(crdIn(theirs)), 'apply'),
  create: (theirs) => kubectl(unlabelled(crdIn(theirs)), 'create'),
  'opkit-apply': (theirs) => apply(client(), unlabelled(crdIn(theirs))),
  'kubectl-over-ours': async (theirs, ours) => {
    await deployed(ours);
    await kubectl(unlabelled(crdIn(theirs)), 'apply');
  },
  'server-side-over-ours': async (theirs, ours) => {
    await deployed(ours);
    await kubectl(unlabelled(crdIn(theirs)), 'apply', '--server-side', '--force-conflicts');
  },
};
test.for(Object.keys(ways))(
  "someone else's CRD, applied by %s, is neither replaced nor deleted",
  async (way) => {
    const ours = project(way);
    await ways[way]!(project(`x-${way}`, { group: way, spec: { storage: z.string() } }), ours);
    const { spec } = await stored(crdIn(ours));
    await expect(deployed(ours, { forceConflicts: true, skipCheck: true })).rejects.toThrow(
      "CRDs are someone else's",
    );
    expect((await stored(crdIn(ours))).spec).toEqual(spec);
    expect(await removableKinds(ours)).not.toContain('CustomResourceDefinition');

    await deployed(ours, { adoptCrds: true, forceConflicts: true, accept: ['spec.storage'] });
    expect(await removableKinds(ours)).toContain('CustomResourceDefinition');
  },
);

const meanwhile: Record<string, (crd: any) => Promise<unknown>> = {
  'taken-over': (crd) => kubectl(crd, 'apply', '--server-side', '--force-conflicts'),
  replaced: (crd) => kubectl(crd, 'replace', '--force'),
};
test.for(Object.keys(meanwhile))('a CRD that is %s while the user is asked is not deleted', async (way) => {
  const ours = project(way);
  await deployed(ours);
  const terminal = Object.assign(new PassThrough(), { isTTY: true });
  vi.spyOn(process, 'stdin', 'get').mockReturnValue(terminal as any);
  const said = vi.spyOn(process.stderr, 'write').mockReturnValue(true);
  const removing = removeObjects(client(), [crdIn(ours)], ours, {});
  await expect.poll(() => said.mock.calls.join()).toContain('[y/N]');

  await meanwhile[way]!(crdIn(project(`x-${way}`, { group: way, spec: { storage: z.string() } })));
  terminal.end('y\n');
  await removing;
  expect(await stored(crdIn(ours))).toMatchObject({ metadata: { name: crdIn(ours).metadata.name } });
  expect(said.mock.calls.join()).toContain('not deleted, because');
  expect(process.exitCode).toBe(1);
});

test("install refuses someone else's CRD, and uninstall leaves it", async () => {
  const { object } = (await readManifests(`${root}/dist`)).find(({ object }) =>
    object.metadata.name.startsWith('redis.'),
  )!;
  await kubectl(unlabelled(object), 'create');
  expect(await opkit(plane, ['install'])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining(`${object.metadata.name}, written by kubectl-create`),
  });
  expect(await opkit(plane, ['uninstall', '--yes'])).toMatchObject({
    code: 0,
    stderr: expect.stringContaining('is left as it is'),
  });
  await kubectl(unlabelled(object), 'delete');
});

test("each release's dist/, applied with kubectl, is recognised as ours and can be upgraded", async () => {
  const now = (await readManifests(`${root}/dist/operator.k8s.yaml`)).map(({ object }) => object);
  for (const commit of ['e73ae35', '9cbc889']) {
    await kubectl(await sh(`git show ${commit}:dist/operator.k8s.yaml`, { cwd: root }), 'apply');
    expect(await applicable(client(), now, {})).toEqual(now);
    await refuseBreakingChanges(client(), now);
    expect(await removableKinds(now)).toEqual(
      expect.arrayContaining(['Namespace', 'CustomResourceDefinition']),
    );
  }
});

test('a CRD that main.ts only includes is left where someone else has installed the same', async () => {
  const included = unlabelled(crdIn(project('included')));
  await kubectl(included, 'apply');
  const objects = [...project('includer'), included];
  expect((await deployed(objects)).map(({ name }) => name)).not.toContain(included.metadata.name);
  expect((await removable(client(), objects, objects)).map(({ metadata }) => metadata.name)).not.toContain(
    included.metadata.name,
  );
});

test('a CRD that main.ts still includes is not pruned once another tool has applied over it', async () => {
  const included = unlabelled(crdIn(project('shared')));
  const objects = [...project('sharer'), included];
  await deployed(objects);
  const theirs = structuredClone(included);
  theirs.spec.versions[0].schema.openAPIV3Schema.description = 'Reworded in a patch release.';
  await kubectl(theirs, 'apply');
  const results = await deployed(objects, { prune: true, allowPrune: ['crds'] });
  expect(results.map(({ action }) => action)).not.toContain('pruned');
});

test('a breaking change stops a deploy before it writes, unless it is accepted', async () => {
  const upTo = (max: number, image: string) => project('narrow', { image, spec: { size: z.int().max(max) } });
  await deployed(upTo(9, 'a:1'));
  const narrower = upTo(5, 'a:2');
  for (const accept of [undefined, ['spec.other']])
    await expect(deployed(narrower, { image: 'a:2', accept })).rejects.toThrow(
      'spec.size narrowed its maximum',
    );
  expect((await stored(crdIn(narrower))).metadata.generation).toBe(1);
  await deployed(narrower, { image: 'a:2', accept: ['spec.size'] });
  await deployed(upTo(3, 'a:3'), { image: 'a:3', skipCheck: true });
  expect((await stored(crdIn(narrower))).metadata.generation).toBe(3);
});

test('a dry run creates no namespace that the user names', async () => {
  const results = await deployed(project('dry', { namespace: 'rehearsal' }), { dryRun: 'server' });
  expect(results.filter(({ action }) => action === 'failed')).toEqual([]);
  expect(await lookUp(plane, '/api/v1/namespaces/rehearsal')).toBeUndefined();
});

test('a local run is refused only where the deployed operator works', async () => {
  const props = { group: 'local', namespace: 'elsewhere', watchNamespaces: ['default'] };
  await deployed(project('local', props));
  for (const namespaces of [[], ['default'], ['team, default']])
    await expect(refuseIfDeployed(client(), 'local', namespaces)).rejects.toThrow('-n elsewhere scale');
  await refuseIfDeployed(client(), 'local', ['team']);
  await refuseIfDeployed(client(), 'renamed', []);
  // The chart has another name than its operator.
  await plane.request('POST', '/apis/coordination.k8s.io/v1/namespaces/elsewhere/leases', {
    metadata: { name: 'renamed-leader' },
    spec: { holderIdentity: 'local-controller-manager-abc-def_1' },
  });
  await expect(refuseIfDeployed(client(), 'renamed', [])).rejects.toThrow('is deployed');
  await deployed(project('local', { ...props, replicas: 0 }));
  await refuseIfDeployed(client(), 'local', []);
});
