import { apply, deleteManifests, diff } from 'cdk8s-operator-kit/apply';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { startFaultProxy } from '../support/fault-proxy.js';
import { needControllerManager } from '../support/needs.js';
import { usePlane } from '../support/plane.js';
import {
  actions,
  claim,
  clientFor,
  configMap,
  deployment,
  failure,
  lookUp,
  namespaceNamed,
  secret,
  useClient,
  widgets,
} from './support.js';

const plane = usePlane();
const client = useClient(plane);
const partOf = 'applyset.kubernetes.io/part-of';

async function site() {
  const namespace = await plane.namespace();
  const options = { namespace, applySet: 'set', prune: true };
  return {
    namespace,
    options,
    core: `/api/v1/namespaces/${namespace}`,
    put: async (source: any, more = {}) => actions(await apply(client(), source, { ...options, ...more })),
  };
}

describe('pruning', () => {
  test('follows the ApplySet convention', async () => {
    const other = await plane.namespace();
    const objects = [namespaceNamed('test'), deployment('web'), configMap('far', {}, { namespace: other })];
    await apply(client(), objects, { namespace: 'test', applySet: 'my-set' });
    const id = 'applyset-0eFHV8ySqp7XoShsGvyWFQD3s96yqwHmzc4e0HR1dsY-v1';
    expect((await lookUp(plane, '/api/v1/namespaces/test/secrets/my-set')).metadata).toMatchObject({
      labels: { 'applyset.kubernetes.io/id': id },
      annotations: {
        'applyset.kubernetes.io/tooling': 'opkit/v1',
        'applyset.kubernetes.io/contains-group-kinds': 'ConfigMap,Deployment.apps,Namespace',
        'applyset.kubernetes.io/additional-namespaces': other,
      },
    });
    expect((await lookUp(plane, `/api/v1/namespaces/${other}/configmaps/far`)).metadata.labels).toEqual({
      [partOf]: id,
    });
  });

  test.each([true, false])(
    'deletes what left the input, only when asked (server-side: %s)',
    async (serverSide) => {
      const { put, core, options } = await site();
      const other = await plane.namespace();
      await put(
        [configMap('kept'), secret('gone', { key: 'hunter2' }), configMap('far', {}, { namespace: other })],
        { serverSide },
      );
      expect(await put(configMap('kept'), { serverSide, prune: false })).toEqual({ kept: 'unchanged' });

      const expected = { kept: 'unchanged', gone: 'pruned', far: 'pruned' };
      const preview = await diff(client(), configMap('kept'), { ...options, serverSide });
      expect(actions(preview)).toEqual(expected);
      expect(preview.find(({ name }) => name === 'gone')!.diff).toContain('-  key: "***"');
      expect(JSON.stringify(preview)).not.toMatch(/hunter|aHVudGVy/);

      expect(await put(configMap('kept'), { serverSide })).toEqual(expected);
      expect(await lookUp(plane, `${core}/secrets/gone`)).toBeUndefined();
      expect((await lookUp(plane, `${core}/secrets/set`)).metadata.annotations).toMatchObject({
        'applyset.kubernetes.io/contains-group-kinds': 'ConfigMap',
        'applyset.kubernetes.io/additional-namespaces': '',
      });
    },
  );

  test('does nothing after a failure, or for an empty input', async () => {
    const { put, core } = await site();
    await put(configMap('precious'));
    const error = await failure(put([configMap('good'), configMap('Bad_Name')]));
    expect(actions(error.results)).toEqual({ good: 'created', Bad_Name: 'failed' });
    for (const empty of [
      [],
      { name: 'f', content: '# nothing\n---\n' },
      { apiVersion: 'v1', kind: 'List', items: [] },
    ]) {
      await expect(put(empty)).rejects.toThrow('The input holds no objects');
    }
    await expect(put(configMap('good'), { applySet: undefined })).rejects.toThrow('add --applyset');
    expect(await lookUp(plane, `${core}/configmaps/precious`)).toBeDefined();
  });

  test('spares namespaces, CRDs and volumes, and remembers them until it is told', async () => {
    const { put, core, namespace } = await site();
    const { crd, widget } = widgets('spare.example.com');
    await put([configMap('kept'), namespaceNamed('spare'), crd, claim('data'), widget('owner')]);
    const { uid } = (await lookUp(plane, `/apis/spare.example.com/v1/namespaces/${namespace}/widgets/owner`))
      .metadata;
    const ownerReferences = [{ apiVersion: 'spare.example.com/v1', kind: 'Widget', name: 'owner', uid }];
    await plane.request('POST', `${core}/persistentvolumeclaims`, claim('owned', {}, { ownerReferences }));

    const all = {
      kept: 'unchanged',
      spare: 'spared',
      [crd.metadata.name]: 'spared',
      data: 'spared',
      owner: 'spared',
    };
    expect(await put(configMap('kept'))).toEqual(all);
    // The CRD stays for as long as its resource is spared.
    expect(await put(configMap('kept'), { allowPrune: ['namespaces', 'crds'] })).toEqual({
      ...all,
      spare: 'pruned',
    });
    expect(await put(configMap('kept'), { allowPrune: ['volumes', 'crds'] })).toMatchObject({
      [crd.metadata.name]: 'pruned',
      data: 'pruned',
      owner: 'pruned',
    });
  });

  test('spares a resource whose volumes belong to a resource that it owns, and no other', async () => {
    const { put, core, namespace } = await site();
    const { crd, widget } = widgets('chain.example.com');
    const path = `/apis/chain.example.com/v1/namespaces/${namespace}/widgets`;
    const ownedBy = ({ apiVersion, kind, metadata: { name, uid } }: any) => ({
      ownerReferences: [{ apiVersion, kind, name, uid }],
    });
    await put([crd, widget('top'), widget('bystander')]);
    const middle = await plane.request(
      'POST',
      path,
      widget('middle', {}, ownedBy(await lookUp(plane, `${path}/top`))),
    );
    await plane.request('POST', `${core}/persistentvolumeclaims`, claim('data', {}, ownedBy(middle)));
    expect(await put(crd)).toEqual({ [crd.metadata.name]: 'unchanged', top: 'spared', bystander: 'pruned' });
  });

  test('spares a built-in object that someone has made the owner of a claim', async () => {
    const { put, namespace, core } = await site();
    await put([configMap('stays'), configMap('owner'), configMap('other')]);
    const { uid } = (await lookUp(plane, `${core}/configmaps/owner`)).metadata;
    const ownerReferences = [{ apiVersion: 'v1', kind: 'ConfigMap', name: 'owner', uid }];
    await apply(client(), claim('data', {}, { ownerReferences }), { namespace });
    expect(await put(configMap('stays'))).toEqual({ stays: 'unchanged', owner: 'spared', other: 'pruned' });
  });

  test('spares the owner of a member that is wanted or kept, and of no other', async () => {
    const { put, core } = await site();
    const wanted = [configMap('wanted'), configMap('shared')];
    const kept = configMap('kept', {}, { annotations: { 'opkit.dev/keep': 'true' } });
    await put([...wanted, kept, ...['adopted', 'a', 'b', 'c'].map((name) => configMap(name))]);
    const owners = { wanted: ['a'], kept: ['b'], adopted: ['c'], shared: ['c', 'wanted'] };
    for (const [dependent, names] of Object.entries(owners)) {
      const ownerReferences = [];
      for (const name of names) {
        const { uid } = (await lookUp(plane, `${core}/configmaps/${name}`)).metadata;
        ownerReferences.push({
          apiVersion: 'v1',
          kind: 'ConfigMap',
          name,
          uid,
          controller: name === names[0],
        });
      }
      await plane.request('PATCH', `${core}/configmaps/${dependent}`, { metadata: { ownerReferences } });
    }
    expect(await put(wanted)).toMatchObject({ a: 'spared', b: 'spared', c: 'pruned' });
  });

  test('spares a cluster-scoped owner of a claim, and no Pod for its ephemeral volume', async () => {
    const { put, namespace, core } = await site();
    const rbac = 'rbac.authorization.k8s.io/v1';
    const role = { apiVersion: rbac, kind: 'ClusterRole', metadata: { name: 'owns-a-claim' } };
    const account = { apiVersion: 'v1', kind: 'ServiceAccount', metadata: { name: 'runner' } };
    const spec = { serviceAccountName: 'runner', containers: [{ name: 'app', image: 'app:1' }] };
    await put([account, role, { apiVersion: 'v1', kind: 'Pod', metadata: { name: 'pod' }, spec }]);
    for (const path of [`/apis/${rbac}/clusterroles/owns-a-claim`, `${core}/pods/pod`]) {
      const { apiVersion, kind, metadata } = await lookUp(plane, path);
      const ownerReferences = [
        { apiVersion, kind, name: metadata.name, uid: metadata.uid, controller: true },
      ];
      await apply(client(), claim(metadata.name, {}, { ownerReferences }), { namespace });
    }
    expect(await put(account)).toEqual({ runner: 'unchanged', 'owns-a-claim': 'spared', pod: 'pruned' });
  });

  test('spares a namespace that the set still uses, even when told', async () => {
    const { put } = await site();
    const inside = configMap('inside', {}, { namespace: 'used' });
    await put([namespaceNamed('used'), inside]);
    expect(await put(inside, { allowPrune: ['namespaces'] })).toEqual({
      inside: 'unchanged',
      used: 'spared',
    });
  });

  test('spares objects that copied the label, annotations and all', async () => {
    const { put, core } = await site();
    await put([configMap('kept'), configMap('original'), secret('token', {})]);
    const { labels, annotations } = (await lookUp(plane, `${core}/configmaps/original`)).metadata;
    await plane.request('POST', `${core}/configmaps`, configMap('copy', {}, { labels, annotations }));
    await plane.request('POST', `${core}/secrets`, { metadata: { name: 'original', labels, annotations } });
    expect(await put(configMap('kept'))).toEqual({ kept: 'unchanged', original: 'pruned', token: 'pruned' });
    expect(await lookUp(plane, `${core}/configmaps/copy`)).toBeDefined();
    expect(await lookUp(plane, `${core}/secrets/original`)).toBeDefined();
  });

  test('keeps an object that only moved to another version of its kind', async () => {
    const { put } = await site();
    const scaler = (version: string) => ({
      apiVersion: `autoscaling/${version}`,
      kind: 'HorizontalPodAutoscaler',
      metadata: { name: 'web' },
      spec: { maxReplicas: 2, scaleTargetRef: { apiVersion: 'apps/v1', kind: 'Deployment', name: 'web' } },
    });
    await put(scaler('v1'));
    expect(await put(scaler('v2'))).toEqual({ web: 'unchanged' });
    expect(await put(configMap('c'))).toEqual({ c: 'created', web: 'pruned' });
  });

  test('is foreseen for a kind whose new version comes with the same input', async () => {
    const { put, options } = await site();
    const { crd, widget } = widgets('moving.example.com');
    await put([crd, widget('stays'), widget('gone')]);
    crd.spec.versions.push({ ...crd.spec.versions[0]!, name: 'v2', storage: false });
    const next = [crd, { ...widget('stays'), apiVersion: 'moving.example.com/v2' }];
    expect(actions(await diff(client(), next, options))).toMatchObject({ gone: 'pruned' });
  });

  test('keeps a kind that is not served in the record, says so, and prunes it once it is served', async () => {
    const { put } = await site();
    const { crd, widget } = widgets('unserved.example.com');
    const serve = (served: boolean) =>
      plane.request('PATCH', `/apis/apiextensions.k8s.io/v1/customresourcedefinitions/${crd.metadata.name}`, [
        { op: 'replace', path: '/spec/versions/0/served', value: served },
      ]);
    const discovery = () => lookUp(plane, '/apis/unserved.example.com/v1');
    await plane.installCrds(crd);
    await put([configMap('kept'), namespaceNamed('far'), widget('hidden', {}, { namespace: 'far' })]);
    await serve(false);
    await expect.poll(discovery).toBeUndefined();
    const warnings: string[] = [];
    const options = { allowPrune: ['namespaces'], onWarning: (text: string) => warnings.push(text) };
    expect(await put(configMap('kept'), options)).toEqual({ kept: 'unchanged', far: 'spared' });
    expect(warnings).toEqual([expect.stringContaining('does not serve Widget.unserved.example.com')]);

    await serve(true);
    await expect.poll(discovery).toBeDefined();
    await expect.poll(() => put(configMap('kept'))).toMatchObject({ hidden: 'pruned' });
  });

  test("refuses a parent that is someone else's", async () => {
    const { put, core } = await site();
    await plane.request('POST', `${core}/secrets`, secret('set', { a: 'b' }));
    await expect(put(configMap('c'))).rejects.toThrow('it exists, and is not this ApplySet');
    await expect(put(secret('set', {}))).rejects.toThrow('is the ApplySet itself');
    expect(await lookUp(plane, `${core}/configmaps/c`)).toBeUndefined();
  });

  test('a run cut off after any one write loses track of nothing', async () => {
    const proxy = await startFaultProxy(plane);
    onTestFinished(() => proxy.close());
    const doomed = clientFor(proxy.kubeconfig(plane.kubeconfig));
    const account = { apiVersion: 'v1', kind: 'ServiceAccount', metadata: { name: 'old' } };
    // A run that is cut off may leave its lock. That expires because the clock jumps while the next run waits for it,
    // as a short lock would also be lost by a slow run.
    const lockMs = 60_000;
    const now = performance.now.bind(performance);
    let skippedMs = 0;
    const clock = vi.spyOn(performance, 'now').mockImplementation(() => now() + skippedMs);
    onTestFinished(() => clock.mockRestore());
    const onProgress = (text: string) => {
      if (text === 'Waiting for another run to finish pruning') skippedMs += lockMs;
    };
    let cuts = 0;
    for (let finished = false; !finished; cuts++) {
      const { put, options } = await site();
      const other = await plane.namespace();
      await put([account, configMap('old')]);
      const stop = new AbortController();
      let writes = 0;
      const rule = proxy.inject(
        ({ write }) => write && writes++ === cuts,
        (exchange) => exchange.swallow().then(() => stop.abort()),
      );
      const input = [deployment('new'), configMap('far', {}, { namespace: other })];
      // A renewal of the lock would be one more write.
      const doomedOptions = { ...options, concurrency: 1, lockMs: 600_000, signal: stop.signal };
      await apply(doomed, input, doomedOptions).catch((error) => {
        if (!stop.signal.aborted) throw error;
      });
      finished = rule.hits === 0;
      rule.remove();

      await put(secret('last', {}), { lockMs, onProgress });
      const left = [];
      for (const path of ['/api/v1/serviceaccounts', '/api/v1/configmaps', '/apis/apps/v1/deployments']) {
        const { items } = await plane.request<any>('GET', `${path}?labelSelector=${partOf}`);
        left.push(
          ...items.filter(({ metadata }: any) => [options.namespace, other].includes(metadata.namespace)),
        );
      }
      expect(left, `cut after write ${cuts + 1}`).toEqual([]);
    }
    // The record, two objects, the record, the lock, two deletions, the record, the lock, and the run that was not cut.
    expect(cuts).toBe(10);
    expect(skippedMs).toBeGreaterThan(0);
  });

  test('spares what is annotated to be kept', async () => {
    const { put, core } = await site();
    await put([configMap('kept', {}, { annotations: { 'opkit.dev/keep': 'true' } }), configMap('plain')]);
    expect(await put(configMap('next'))).toEqual({ next: 'created', kept: 'spared', plain: 'pruned' });
    expect(await lookUp(plane, `${core}/configmaps/kept`)).toBeDefined();
  });

  test.each(['taken by another set', 'annotated to be kept', 'only changed'])(
    'looks again at a member that is %s while an earlier stage goes',
    async (what) => {
      const { put, core, namespace } = await site();
      const held = { ...deployment('held'), metadata: { name: 'held', finalizers: ['example.com/hold'] } };
      await put([configMap('stays'), configMap('late'), held]);
      const progress: string[] = [];
      const onProgress = (text: string) => progress.push(text);
      const pruning = put(configMap('stays'), { wait: true, onProgress }).catch((error) => error.message);
      await expect.poll(() => progress).toContain(`Waiting for Deployment ${namespace}/held`);

      const annotations = { 'opkit.dev/keep': String(what === 'annotated to be kept') };
      if (what === 'taken by another set') await put(configMap('late'), { applySet: 'other' });
      else await plane.request('PATCH', `${core}/configmaps/late`, { metadata: { annotations } });
      await plane.request('PATCH', `/apis/apps/v1/namespaces/${namespace}/deployments/held`, {
        metadata: { finalizers: null },
      });
      if (what === 'only changed') expect(await pruning).toMatchObject({ late: 'pruned' });
      else
        expect(await pruning).toEqual(expect.stringContaining('not deleted, because it changed meanwhile'));
      expect(!!(await lookUp(plane, `${core}/configmaps/late`))).toBe(what !== 'only changed');
    },
  );

  test('by two runs at once leaves all the objects of one that succeeds', async () => {
    for (let round = 0; round < 8; round++) {
      const { put, core } = await site();
      if (round % 2) await put(configMap('first'));
      const inputs = ['a', 'b'].map((run) => [1, 2, 3].map((index) => `${run}-${index}`));
      const ends = await Promise.allSettled(inputs.map((names) => put(names.map((name) => configMap(name)))));
      const { items } = await plane.request<any>('GET', `${core}/configmaps?labelSelector=${partOf}`);
      const left = items.map(({ metadata }: any) => metadata.name);

      const winners = inputs.filter((_, index) => ends[index]!.status === 'fulfilled');
      expect(
        winners.some((names) => names.every((name) => left.includes(name))),
        `${left}`,
      ).toBe(true);
      for (const end of ends)
        if (end.status === 'rejected')
          expect(end.reason.message).toMatch(/another run has pruned .*run this again/);
    }
  });
});

describe('deleting', () => {
  test('keeps the operator until its finalizer is cleared, and waits for the namespace', async (context) => {
    needControllerManager(context);
    const { crd, widget } = widgets('delete.example.com');
    const options = { namespace: 'doomed' };
    const objects = [
      namespaceNamed('doomed'),
      crd,
      deployment('operator'),
      widget('held', {}, { finalizers: ['example.com/hold'] }),
    ];
    await apply(client(), objects, options);
    const held = '/apis/delete.example.com/v1/namespaces/doomed/widgets/held';

    expect(
      Object.values(actions(await deleteManifests(client(), objects, { ...options, dryRun: true }))),
    ).toEqual(Array(4).fill('deleted'));
    expect((await lookUp(plane, held)).metadata.deletionTimestamp).toBeUndefined();

    const error = await failure(deleteManifests(client(), objects, { ...options, timeoutMs: 200 }));
    expect(error.message).toContain(
      'timed out: it is still being deleted, held by the finalizer example.com/hold',
    );
    expect(await lookUp(plane, '/apis/apps/v1/namespaces/doomed/deployments/operator')).toBeDefined();

    const progress: string[] = [];
    const deleting = deleteManifests(client(), objects, {
      ...options,
      onProgress: (text) => progress.push(text),
    });
    await expect.poll(() => progress).toContain('Waiting for Widget doomed/held');
    await plane.request('PATCH', held, { metadata: { finalizers: null } });
    expect((await deleting).map(({ name, action }) => `${name} ${action}`)).toEqual(
      ['held', crd.metadata.name, 'operator', 'doomed'].map((name) => `${name} deleted`),
    );
    expect(await lookUp(plane, '/api/v1/namespaces/doomed')).toBeUndefined();
    expect(Object.values(actions(await deleteManifests(client(), objects, options)))).toEqual(
      Array(4).fill('absent'),
    );
  });

  test('an object in a version that is not served is not taken for absent', async () => {
    const { put, core, namespace } = await site();
    await put([deployment('web'), configMap('config')]);
    const old = [{ ...deployment('web'), apiVersion: 'apps/v1beta2' }, configMap('config')];
    await expect(deleteManifests(client(), old, { namespace })).rejects.toThrow(
      'the cluster serves no Deployment in apps/v1beta2; use apps/v1',
    );
    expect(await lookUp(plane, `${core}/configmaps/config`)).toBeDefined();
  });

  test('an object on its way out is not reported as applied', async () => {
    const { put, core } = await site();
    const held = configMap('held', {}, { finalizers: ['example.com/hold'] });
    await put(held);
    await plane.request('DELETE', `${core}/configmaps/held`);
    await expect(put(held)).rejects.toThrow('it is still being deleted');
  });
});
