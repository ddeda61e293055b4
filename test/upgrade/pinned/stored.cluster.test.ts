// What release 9cbc889 stores, and in which writes. A changed checksum restarts users' workloads, a changed digest
// rewrites every child, and a changed record runs Jobs again. So a failure here is never mended by a new value.
import { hash } from 'node:crypto';
import { describe, expect, test } from 'vitest';
import {
  installOperator,
  markReady,
  settles,
  startOperator,
  writesOf,
  type Account,
} from '../../support/operator.js';
import { usePlane } from '../../support/plane.js';
import { objectsIn } from '../stored.js';
import { operator } from './operator.js';

const plane = usePlane({ audit: true });
let account: Account;
let running: Awaited<ReturnType<typeof startOperator>>;
plane.beforeAll(async () => {
  account = await installOperator(plane, operator);
  running = await startOperator(plane, operator, account);
});

const apiVersion = 'pins.example.com/v1';
const pathOf = (name: string) => `/apis/${apiVersion}/namespaces/${name}/pins/${name}`;
const digest = (text: string) => hash('sha256', text, 'hex').slice(0, 32);

/** Creates a resource in a namespace of the same name, as digests cover that, after the `given` objects. */
async function create(name: string, given: any[] = [], metadata: object = {}) {
  await plane.request('POST', '/api/v1/namespaces', { metadata: { name } });
  for (const object of given)
    await plane.request('POST', `/api/v1/namespaces/${name}/${object.kind.toLowerCase()}s`, object);
  const resource = { apiVersion, kind: 'Pin', metadata: { name, ...metadata }, spec: {} };
  await plane.request('POST', `/apis/${apiVersion}/namespaces/${name}/pins`, resource);
}

async function quiet(name: string, reason: string) {
  const resource = await settles(plane, pathOf(name), reason);
  await running.settled();
  return resource;
}

async function childrenIn(namespace: string) {
  const all = await objectsIn(plane, namespace, ['cm,secret,svc,pvc,deploy,sts,ds,job,cronjob']);
  return Object.fromEntries(Object.entries(all).filter(([id]) => !id.endsWith('/given')));
}

/** Of each child its digest, and the checksum in its Pod template if it has one. */
async function digestsIn(namespace: string) {
  return Object.fromEntries(
    Object.entries(await childrenIn(namespace)).map(([id, { metadata, spec }]) => {
      const template = (spec?.jobTemplate?.spec ?? spec)?.template;
      const both = [
        metadata.annotations['opkit.dev/hash'],
        template?.metadata?.annotations?.['opkit.dev/checksum'],
      ];
      return [id, both.join(' ').trim()];
    }),
  );
}

function marksOf({ metadata: { labels, annotations, ownerReferences, managedFields } }: any) {
  const managers = managedFields.map(({ manager, operation }: any) => `${manager} ${operation}`);
  // The record of the last apply is pinned for one child.
  const { 'opkit.dev/applied': applied, ...marks } = annotations;
  return { labels, annotations: marks, ownerReferences, managers };
}

describe('digests and marks', () => {
  test('of children with unsorted keys, patches, no name, other owners and stringData', async () => {
    await create('marks');
    const { metadata } = await quiet('marks', 'Progressing');
    expect(await digestsIn('marks')).toEqual({
      'ConfigMap/bare': '56f35bbdd7e13465f13535d9394a2b5d',
      'ConfigMap/co-owned': '546fc9de0513c7ba348ff8ed8bce35a4',
      'ConfigMap/patched': '105ba5aa8c82f3b5186724c7cfd773bc',
      'ConfigMap/pin-marks-unnamed-c8022bb2': '09794972bddcf3f5075ef356eb8d2843',
      'ConfigMap/unsorted': 'dd11ccb2d1f39cde57c55aee99f0cd0c',
      'Secret/only-text': 'a50717b7980b1eb1435cc850d042b595',
      'Secret/text': 'dd9d69beaf4e09eec9aab7a3e50d93c4',
      'Deployment/repeats': '71910f75982c2f42cb4a9b07498268f9',
    });
    const owner = { apiVersion, kind: 'Pin', name: 'marks', uid: metadata.uid };
    const { ownerReferences, ...marks } = marksOf((await childrenIn('marks'))['ConfigMap/bare']);
    expect((await childrenIn('marks'))['ConfigMap/bare'].metadata.annotations['opkit.dev/applied']).toBe(
      '{"items":{},"names":"AAAAAB+r3KZYWuUDfg2G1ZF3sqGvto8w9K8Ufw=="}',
    );
    expect(ownerReferences).toEqual([{ ...owner, controller: true, blockOwnerDeletion: true }]);
    expect(marks).toEqual({
      labels: {
        'opkit.dev/child': 'da742065ef27355dbe217ec9-a82f0e1dcdd0289e',
        'opkit.dev/operator': 'pins',
      },
      annotations: { 'opkit.dev/hash': '56f35bbdd7e13465f13535d9394a2b5d' },
      managers: ['pins Apply'],
    });
  });

  test('of kept children, also those kept by hand', async () => {
    await create('kept');
    await expect.poll(() => digestsIn('kept').then(Object.keys)).toHaveLength(5);
    expect(await digestsIn('kept')).toEqual({
      'ConfigMap/as-rendered': '91d117853cf0d7da67f57868c35be503',
      'ConfigMap/by-hand': '9c246f8239492fd0dcf36121fc5e6559',
      'ConfigMap/by-hand-annotated': '2ccd06f8e57dfc71d38aaabaa5dc0917',
      'PersistentVolumeClaim/data': 'cbcc09527835ffcd02c529d588564ca8',
      'PersistentVolumeClaim/scratch': 'a2643cce2d3d10b99bc5f49aecd87a59',
    });
    const children = await childrenIn('kept');
    expect(marksOf(children['PersistentVolumeClaim/data'])).toEqual({
      labels: {
        'opkit.dev/child': 'a347ac537bfde611e4aa9750-41cc12ab6e20432a',
        'opkit.dev/operator': 'pins',
      },
      annotations: {
        'argocd.argoproj.io/compare-options': 'IgnoreExtraneous',
        'argocd.argoproj.io/sync-options': 'Prune=false,Delete=false',
        'opkit.dev/hash': 'cbcc09527835ffcd02c529d588564ca8',
        'opkit.dev/owner': 'pins.pins.example.com/kept',
      },
      managers: ['pins Apply'],
    });
    expect(children['ConfigMap/as-rendered'].metadata.annotations).toMatchObject({
      'argocd.argoproj.io/sync-options': 'Replace=true,Prune=false,Delete=false',
    });

    const names = ['by-hand', 'by-hand-annotated'];
    await plane.kubectl(['annotate', '-n', 'kept', 'cm', ...names, 'opkit.dev/keep=true']);
    const owners = async () => {
      const now = await childrenIn('kept');
      return names.flatMap((name) => now[`ConfigMap/${name}`].metadata.ownerReferences ?? []);
    };
    await expect.poll(owners).toEqual([]);
    await running.settled();
    const digests = await digestsIn('kept');
    expect(names.map((name) => digests[`ConfigMap/${name}`])).toEqual([
      'af997eec8b51d8ba3beccfa07cdba5ba',
      '3b028b496ddb62c11b8f7523ed1c801f',
    ]);
  });

  test("of cdk8s-plus's children, with the names that it makes from the scope", async () => {
    await create('plus');
    await quiet('plus', 'Progressing');
    expect(await digestsIn('plus')).toEqual({
      'ConfigMap/pin-plus-config-c87f36b1': '4652e30af1bf95b849827db0ac067c29',
      'Service/pin-plus-server-service-c8ce9a07': '0f1e4d33c4ff62900ed7fd3381ab2ebb',
      'Deployment/pin-plus-server-c8727760':
        '9a9a13fe92a1f3756af1442ec1927e1f 55d064c607e033a3c839cf20e852d58c',
    });
  });

  test('of the children of a cluster-scoped resource', async () => {
    const tenants = `/apis/${apiVersion}/tenants`;
    await plane.request('POST', tenants, {
      apiVersion,
      kind: 'Tenant',
      metadata: { name: 'acme' },
      spec: {},
    });
    await settles(plane, `${tenants}/acme`, 'Progressing');
    await markReady(plane, 'acme');
    const { metadata } = await settles(plane, `${tenants}/acme`);
    expect(metadata.finalizers).toEqual(['opkit.dev/pins']);
    expect(metadata.annotations).toEqual({
      'acme.job.pins.opkit.dev/setup': 'bf01dc61a58e085adf5e5c5119690fcc Complete',
      'jobs.opkit.dev/pins': '822b33ad87c148a0 f95a8de220bcb88f',
    });
    expect(await digestsIn('acme')).toEqual({
      'Deployment/unwatched': 'a6103fbdade187f4ca4ac8bc2df55681',
      'Job/setup': '3d982f41e902f05a7538a4d31cc07af3',
    });
    const { labels, annotations } = marksOf(await plane.request('GET', '/api/v1/namespaces/acme'));
    expect({ ...labels, ...annotations }).toEqual({
      'kubernetes.io/metadata.name': 'acme',
      'opkit.dev/child': 'f79d4a99eeb0bfc9f62e8f37-e492bb6c8aba7c4a',
      'opkit.dev/operator': 'pins',
      'opkit.dev/hash': '8db8cbf8ddab909eef1cb387b40d6468',
    });
  });
});

describe('checksums', () => {
  test('cover the references in order: volumes, init containers, then env before envFrom', async () => {
    await create('references', [{ kind: 'ConfigMap', metadata: { name: 'given' }, data: { g: '7' } }]);
    await quiet('references', 'Progressing');
    const digests = await digestsIn('references');
    expect(digests).toEqual({
      'ConfigMap/one': '0b45b93595fe1b54c31e7f5404eb3009',
      'ConfigMap/quiet': '16ef526395bad5a6120c7b65b855d269',
      'ConfigMap/two': 'b842b750c3a6b452df96fbde59ca94ef',
      'Deployment/every-way': 'b552b4b357c4a7da82113a4b28566e53 21528810908075069ea9a16ef07b768b',
      'Deployment/only-quiet': 'ef5ab7167a456bd13dad363255794188',
      'Deployment/opted-out': '51c92a079f37f7de7f763231a07590b6',
      'StatefulSet/stateful': 'e11d82742528f93539223e087ba6b39e 2c3d4a9259994f9e4ecd7679bc236a45',
      'DaemonSet/daemon': '0af6c63d978fe178fc005b6506459642 2c3d4a9259994f9e4ecd7679bc236a45',
      'CronJob/nightly': '910d2685e8e5916448630d7de1e22933',
    });

    // A key that someone else adds to a child reaches the Pods too.
    await plane.request('PATCH', '/api/v1/namespaces/references/configmaps/two', { data: { w: '8' } });
    const daemon = async () => (await digestsIn('references'))['DaemonSet/daemon'];
    await expect.poll(daemon).not.toBe(digests['DaemonSet/daemon']);
    expect(await daemon()).toBe('98c5d89965f91bae275370dad6fb9037 5e892054ead2dcfe5f97f93878a93b0d');
  });

  test("are salted with a Secret's UID, and generated values are hashed as stored", async () => {
    const adopted = { name: 'binary', annotations: { 'opkit.dev/adopt': 'true' } };
    await create('secrets', [
      { kind: 'Secret', metadata: { name: 'given' }, data: { b: 'Yg==', a: 'YQ==' } },
      { kind: 'Secret', metadata: adopted, data: { password: '//4=' } },
    ]);
    await quiet('secrets', 'Progressing');
    const secrets = await objectsIn(plane, 'secrets', ['secret']);
    expect(secrets['Secret/binary'].data.password).toBe('//4=');

    // The server picks the UIDs, so for the workload it is the hashed text that is pinned.
    const checksum = digest(
      `["Secret secrets/given","${secrets['Secret/given'].metadata.uid}",[["a","YQ=="],["b","Yg=="]],` +
        `"Secret secrets/made","${secrets['Secret/made'].metadata.uid}",[["password","c2VzYW1l"]]]`,
    );
    const rendered =
      '{"apiVersion":"apps/v1","kind":"Deployment","metadata":{"name":"salted","namespace":"secrets",' +
      '"labels":{"opkit.dev/operator":"pins"},"ownerReferences":[]},"spec":{"selector":{"matchLabels":{"app":"salted"}},' +
      `"template":{"metadata":{"labels":{"app":"salted"},"annotations":{"opkit.dev/checksum":"${checksum}"}},` +
      '"spec":{"containers":[{"env":[{"name":"P","valueFrom":{"secretKeyRef":{"key":"password","name":"made"}}}],' +
      '"image":"example.com/app:1","name":"main"}],"volumes":[{"name":"given","secret":{"secretName":"given"}}]}}}}';
    const { 'Deployment/salted': salted, ...others } = await digestsIn('secrets');
    expect(salted).toBe(`${digest(rendered)} ${checksum}`);
    expect(others).toEqual({
      'Secret/binary': 'ffad2ae7ecc65c72a5f6aa8bd32e79a7',
      'Secret/made': '5999d175130b64020f1ce5fddf59a960',
    });
  });
});

describe('records on the resource', () => {
  test('of Jobs, whose digests are the same before and after they get their time to live', async () => {
    await create('jobs');
    await quiet('jobs', 'Progressing');
    const digests = await digestsIn('jobs');
    expect(digests).toEqual({
      'Job/fails': '7e13899e5c7934bc452725b89111347c',
      'Job/migrate': '1edd42eda05ee441280df246a51f9d67',
    });

    const conditions = ['FailureTarget', 'Failed'].map((type) => ({ type, status: 'True' }));
    const status = { startTime: '2020-01-01T00:00:00Z', failed: 1, conditions };
    await plane.request('PATCH', '/apis/batch/v1/namespaces/jobs/jobs/fails/status', { status });
    await markReady(plane, 'jobs');
    const timesToLive = async () =>
      Object.values(await childrenIn('jobs')).map(({ spec }) => spec.ttlSecondsAfterFinished);
    await expect.poll(timesToLive).toEqual([3600, 3600]);
    expect((await quiet('jobs', 'RolloutStuck')).metadata.annotations).toEqual({
      'job.pins.opkit.dev/fails': 'ecc22afdaed0af8abccc69060b7c581a Failed',
      'job.pins.opkit.dev/migrate': '7cb049d9d2c34fbe00ec06062c2a5d4e Complete',
      'jobs.opkit.dev/pins': '5ae39414d4b5cab9 660032c16255154f',
    });
    expect(await digestsIn('jobs')).toEqual(digests);
  });

  test('of a schedule', async () => {
    await create('schedule', [], { annotations: { 'schedule.opkit.dev/pins': '2001-01-01T00:00:00.000Z' } });
    expect((await quiet('schedule', 'Reconciled')).metadata.annotations).toEqual({
      'schedule.opkit.dev/pins': expect.stringMatching(/^2[01]\d\d-12-31T19:30:00\.000Z$/),
    });
  });
});

describe('writes', () => {
  /** What the operator has stored in this namespace by the time that `change` has settled. */
  async function writesAfter(name: string, reason: string, change: () => Promise<unknown>) {
    const earlier = (await writesOf(plane, account, name)).length;
    await change();
    await quiet(name, reason);
    return (await writesOf(plane, account, name))
      .slice(earlier)
      .filter(({ uri }) => !uri.includes('dryRun='))
      .map(
        ({ verb, resource, subresource }) => `${verb} ${[resource, subresource].filter(Boolean).join('/')}`,
      );
  }

  test('four for a new resource, and then only what changes', async () => {
    const revise = (revision: number) => () => plane.request('PATCH', pathOf('web'), { spec: { revision } });
    const created = await writesAfter('web', 'Progressing', () => create('web'));
    // The first two are sent side by side.
    expect(created.slice(0, 2).sort()).toEqual(['patch configmaps', 'patch services']);
    expect(created.slice(2)).toEqual(['patch deployments', 'update pins/status']);
    expect(await writesAfter('web', 'Reconciled', () => markReady(plane, 'web'))).toEqual([
      'update pins/status',
    ]);
    expect(await writesAfter('web', 'Progressing', revise(2))).toEqual([
      'patch configmaps',
      'patch deployments',
      'update pins/status',
    ]);
    expect(await writesAfter('web', 'Progressing', revise(3))).toEqual([
      'patch configmaps',
      'patch deployments',
      'delete services',
      'update pins/status',
    ]);
  });

  test("a Job's start is recorded, and its end before it can expire, and before the next step", async () => {
    expect(await writesAfter('steps', 'WaitingForStep', () => create('steps'))).toEqual([
      'patch jobs',
      'update pins/status',
      'patch pins',
      'update pins/status',
    ]);
    expect(await writesAfter('steps', 'Reconciled', () => markReady(plane, 'steps'))).toEqual([
      'update pins/status',
      'patch pins',
      'patch jobs',
      'patch configmaps',
      'update pins/status',
    ]);
  });

  test('none after a restart', async () => {
    await running.settled();
    await running.stop();
    const before = await writesOf(plane, account);
    expect(before.length).toBeGreaterThan(0);
    running = await startOperator(plane, operator, account);
    await expect.poll(() => running.manager.idle).toBe(true);
    await running.settled();
    expect((await writesOf(plane, account)).slice(before.length)).toEqual([]);
  });
});
