// No workload controller and no kubelet runs here, so the tests write what those would. test/e2e/why.e2e.ts has the real ones.
import * as kinds from 'cdk8s-operator-kit/client';
import { describe, expect, test } from 'vitest';
import { kindsSpelled, readCatalog } from '../../../cli/why/kinds.js';
import { why } from '../../../cli/why/why.js';
import { markReady, until } from '../../support/operator.js';
import { admin, causeOf, create, lines, namespace, plane, reaches, readsTasks, Task, user } from './site.js';
import { password, whyReport, whyText } from './support.js';

/** A Pod of `owner`, as its controller and a kubelet would leave it. */
async function addPod(owner: any, name: string, status: object, spec = {}) {
  const {
    apiVersion,
    kind,
    metadata,
    spec: { template },
  } = owner;
  const pods = admin.resource(kinds.Pod, metadata.namespace);
  const ownerReferences = [{ apiVersion, kind, name: metadata.name, uid: metadata.uid, controller: true }];
  await pods.create({
    metadata: { name, labels: template.metadata.labels, ownerReferences },
    spec: { ...template.spec, ...spec },
  });
  return pods.patch(name, { merge: { status } }, { subresource: 'status' });
}

const container = (state: object, name = 'main') => ({
  containerStatuses: [{ name, image: 'busybox:1', imageID: '', ready: false, restartCount: 0, state }],
});

function warn(
  { apiVersion, kind, metadata: { name, namespace, uid } }: any,
  reason: string,
  message: string,
) {
  return admin.resource(kinds.Event, namespace).create({
    metadata: { generateName: 'event-' },
    involvedObject: { apiVersion, kind, name, namespace, uid },
    type: 'Warning',
    reason,
    message,
  });
}

test('a resource that is ready has its tree, its operator and no cause', async () => {
  await create('fine', { colour: 'green' }, 'Reconciled');
  expect(await lines('task/fine')).toEqual([
    'Task default/fine is ready',
    '',
    'Task fine          ready',
    '└─ ConfigMap fine  ready',
    '',
    expect.stringMatching(/^Operator tasks in ops: up, \S+ holds the Lease tasks-leader$/),
  ]);
  const print = () => undefined;
  expect(await why(admin, ['tk', 'fine'], { print, warn: print })).toBe(true);
});

test('KIND is spelled as kubectl takes it', async () => {
  const catalog = await readCatalog(admin);
  const taken = [
    'tk',
    'TASK',
    'tasks.test',
    'Task.v1.test.example.com',
    'tk.test.example.com',
    'deploy.apps',
    'ev',
  ];
  const more = [
    'events',
    'events.events.k8s.io',
    'horizontalpodautoscalers.v1.autoscaling',
    'hpa',
    'pods.',
    'ns',
  ];
  const spellings = [...taken, ...more];
  await plane.kubectl(['get', spellings.join(), '--field-selector=metadata.name=spelled']);
  const asked = (await plane.auditLog()).filter(({ uri }) => uri.includes('spelled')).map(({ uri }) => uri);
  const paths = spellings.map((spelling) => {
    const [{ apiVersion, plural }] = kindsSpelled(catalog, spelling);
    return `${apiVersion}/${plural}`;
  });
  expect(new Set(paths)).toEqual(
    new Set(asked.map((uri) => uri.replace(/^\/apis?\/|namespaces\/default\/|\?.*/g, ''))),
  );

  await expect(whyText(admin, 'taks/fine')).rejects.toThrow('The cluster serves no kind "taks"');
  await expect(whyText(admin, 'tasks.v2.test.example.com/fine')).rejects.toThrow('serves no kind');
  await expect(whyText(admin, 'task/none')).rejects.toThrow('There is no Task none in the namespace default');
  for (const target of ['task', 'task/', 'task/a task/b'])
    await expect(whyText(admin, target)).rejects.toThrow('use KIND/NAME');
  expect((await lines('ns/default'))[0]).toBe('Namespace default is ready');
});

describe('a Pod that crashes', () => {
  const terminal = '\x1b]0;owned\x07\x1b[2J\u009b31m\u202e\nTask default/crash is ready';
  plane.beforeAll(async () => {
    await create('crash', { run: 'exit 3' }, 'Progressing');
    const set = await admin.resource(kinds.StatefulSet).get('crash');
    const ended = { terminated: { exitCode: 3, message: `cannot sign in with ${password}` } };
    await addPod(set, 'crash-0', container({ waiting: { reason: 'ContainerCreating' } }));
    const pod = await addPod(set, 'crash-1', container(ended));
    await addPod(set, 'crash-2', container(ended));
    await warn(pod, 'Unhealthy', `Liveness probe failed: ${password} is wrong`);
    await warn(pod, 'Odd', terminal);
    await warn({ ...pod, metadata: { ...pod.metadata, uid: 'gone' } }, 'Earlier', 'of an earlier Pod');
  });

  test('is the first cause, once, before what only takes time', async () => {
    const { ready, causes, events } = await whyReport(admin, 'task/crash');
    expect(ready).toBe(false);
    expect(causes.map(({ reason, object }) => [reason, object.name])).toEqual([
      ['Crashing', 'crash-1'],
      ['Progressing', 'crash-0'],
    ]);
    expect(events.map(({ reason }) => reason).sort()).toEqual(['Odd', 'Unhealthy']);
    expect((await whyText(admin, 'task/crash', { context: 'my cluster' })).split('\n').slice(0, 3)).toEqual([
      'Task default/crash is not ready',
      'Cause: Pod crash-1: container main exited with code 3',
      expect.stringContaining("kubectl --context 'my cluster' -n default logs crash-1 -c main"),
    ]);
    expect((await causeOf('sts/crash')).object.name).toBe('crash-1');
  });

  test.for([undefined, 'json'] as const)(
    'shows no Secret, and cannot drive the terminal, as %s',
    async (output) => {
      for (const target of ['task/crash', 'secret/crash']) {
        const text = await whyText(admin, target, { output });
        for (const secret of [password, btoa(password)]) expect(text).not.toContain(secret);
        expect(text.replaceAll('\n', '')).not.toMatch(/[\p{Cc}\p{Cf}]/u);
        expect(text).not.toMatch(/^Task default\/crash is ready/m);
        if (target === 'task/crash') expect(text).toContain('\\u009b31m\\u202e');
      }
    },
  );

  test('is not taken for absent by whoever may not list Pods, and nothing is written', async () => {
    const client = await user('narrow', [
      readsTasks,
      { apiGroups: ['apps'], resources: ['statefulsets'], verbs: ['list'] },
    ]);
    const { causes, unread, operator } = await whyReport(client, 'task/crash');
    expect(causes).toMatchObject([
      { object: { kind: 'StatefulSet' }, advice: expect.stringContaining('could not be read') },
    ]);
    expect(operator).toBeUndefined();
    const kinds = ['pods', 'events', 'secrets'];
    expect(unread).toEqual(
      expect.arrayContaining(kinds.map((kind) => `You may not list ${kind} in default`)),
    );
    expect((await lines('task/fine', client))[0]).toBe('Task default/fine is ready, as far as can be read');
    await expect(whyText(client, 'pod/crash-0')).rejects.toThrow('is forbidden');
    const verbs = (await plane.auditLog()).filter((entry) => entry.user === 'narrow').map(({ verb }) => verb);
    expect(new Set(verbs)).toEqual(new Set(['get', 'list']));
  });
});

test("another project's resource is judged by what it owns, whatever its status holds", async () => {
  const openAPIV3Schema = { type: 'object', 'x-kubernetes-preserve-unknown-fields': true };
  await plane.installCrds({
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: 'fleets.other.example.com' },
    spec: {
      group: 'other.example.com',
      scope: 'Cluster',
      names: { kind: 'Fleet', plural: 'fleets' },
      versions: [{ name: 'v1', served: true, storage: true, schema: { openAPIV3Schema } }],
    },
  });
  const fleets = '/apis/other.example.com/v1/fleets';
  const template = { metadata: {}, spec: { containers: [{ name: 'main', image: 'busybox:1' }] } };
  const fleet = await plane.request<any>('POST', fleets, {
    apiVersion: 'other.example.com/v1',
    kind: 'Fleet',
    metadata: { name: 'all' },
    spec: { template },
    status: { conditions: [null, 7] },
  });
  await addPod(fleet, 'all-0', container({ waiting: { reason: 'ErrImagePull' } }));
  await expect
    .poll(() => causeOf('fleet/all'))
    .toMatchObject({ reason: 'ImagePullFailed', object: { name: 'all-0' } });
  const conditions = [{ type: 'Ready', status: 'False', reason: 7, message: { text: 'no' } }];
  await plane.request('PATCH', `${fleets}/all`, { status: { conditions } });
  expect((await lines('fleet/all')).slice(0, 2)).toEqual([
    'Fleet all is not ready',
    expect.stringContaining('Pod all-0'),
  ]);
});

test('a child that has lost its owner reference, as after a restore, is still in the tree', async () => {
  await create('restored', { colour: 'green' }, 'Reconciled');
  await admin
    .resource(Task)
    .patch('restored', { merge: { metadata: { annotations: { 'opkit.dev/paused': 'true' } } } });
  await reaches('restored', 'Paused');
  await admin.resource(kinds.ConfigMap).patch('restored', { merge: { metadata: { ownerReferences: null } } });
  expect((await whyReport(admin, 'task/restored')).resource.children).toMatchObject([
    { kind: 'ConfigMap', name: 'restored' },
  ]);
});

test("a Deployment's refusal is told once, and a revision that it has left is not in the tree", async () => {
  const labels = { app: 'web' };
  const template = { metadata: { labels }, spec: { containers: [{ name: 'main', image: 'busybox:1' }] } };
  const spec = { selector: { matchLabels: labels }, template };
  const message = 'pods "web-new-x1" is forbidden: violates PodSecurity "restricted:latest"';
  const status = { observedGeneration: 1, conditions: [{ type: 'ReplicaFailure', status: 'True', message }] };
  const [deployments, sets] = [admin.resource(kinds.Deployment), admin.resource(kinds.ReplicaSet)];
  const { uid } = (await deployments.create({ metadata: { name: 'web' }, spec })).metadata;
  const ownerReferences = [{ apiVersion: 'apps/v1', kind: 'Deployment', name: 'web', uid, controller: true }];
  for (const [name, replicas] of [
    ['web-new', 1],
    ['web-old', 0],
  ] as const)
    await sets.create({ metadata: { name, labels, ownerReferences }, spec: { ...spec, replicas } });
  await deployments.patch('web', { merge: { status } }, { subresource: 'status' });
  await sets.patch('web-new', { merge: { status } }, { subresource: 'status' });
  const { causes, resource } = await whyReport(admin, 'deploy/web');
  expect(causes).toMatchObject([
    { reason: 'PodRefused', advice: expect.stringContaining('spec of Deployment web') },
  ]);
  expect(resource.children.map(({ name }) => name)).toEqual(['web-new']);
});

/** A ReplicaSet that has no Pod yet. */
function addSet(name: string) {
  const labels = { app: name };
  const template = { metadata: { labels }, spec: { containers: [{ name: 'main', image: 'busybox:1' }] } };
  const spec = { selector: { matchLabels: labels }, template };
  return admin.resource(kinds.ReplicaSet).create({ metadata: { name }, spec });
}

test('an evicted Pod comes after what is wrong with the one that replaced it', async () => {
  const set = await addSet('evicted');
  await addPod(set, 'evicted-a', { phase: 'Failed', reason: 'Evicted' });
  await addPod(set, 'evicted-b', container({ waiting: { reason: 'ErrImagePull' } }));
  const { causes } = await whyReport(admin, 'rs/evicted');
  expect(causes.map(({ object }) => object.name)).toEqual(['evicted-b', 'evicted-a']);
});

test('what a hook has printed into the status of a Pod is not shown', async () => {
  const message = `Exec lifecycle hook ([login]) for Container "main" failed - message: "${password}"`;
  await addPod(
    await addSet('hook'),
    'hook-a',
    container({ waiting: { reason: 'PostStartHookError', message } }),
  );
  const text = await whyText(admin, 'rs/hook');
  expect(text).toContain('container main is in PostStartHookError');
  expect(text).not.toContain(password);
});

test('a CRD that is established is ready', async () => {
  expect((await whyReport(admin, 'crd/tasks.test.example.com')).ready).toBe(true);
});

test('a node that is lost is not ready, and is the cause for its Pods', async () => {
  const message = 'Kubelet stopped posting node status.';
  const status = { conditions: [{ type: 'Ready', status: 'Unknown', message }] };
  await plane.request('POST', '/api/v1/nodes', { metadata: { name: 'lost' }, status });
  expect(await causeOf('node/lost')).toMatchObject({ reason: 'NotReady', message });
  const pod = await addPod(await addSet('lost'), 'lost-a', { phase: 'Running' });
  await warn(pod, 'NodeNotReady', 'Node is not ready');
  expect(await causeOf('rs/lost')).toMatchObject({ reason: 'NotReady', message: 'Node is not ready' });
});

test('a mount that failed earlier is no cause once an init container runs', async () => {
  const initContainerStatuses = container({ running: {} }, 'setup').containerStatuses;
  const spec = { initContainers: [{ name: 'setup', image: 'busybox:1' }] };
  const pod = await addPod(await addSet('mounted'), 'mounted-a', { initContainerStatuses }, spec);
  await warn(pod, 'FailedMount', 'MountVolume.SetUp failed for volume "tls" : secret "tls" not found');
  expect((await causeOf('rs/mounted')).reason).toBe('Progressing');
});

test('a deletion that waits names the finalizer', async () => {
  await admin
    .resource(Task)
    .create({ metadata: { name: 'leaving', finalizers: ['example.com/hold'] }, spec: {} });
  await reaches('leaving', 'Reconciled');
  await admin.resource(Task).delete('leaving');
  expect((await whyReport(admin, 'task/leaving')).causes).toMatchObject([
    { reason: 'Deleting', message: expect.stringContaining('example.com/hold') },
  ]);
});

test('a step that waits is in the tree before it exists', async () => {
  await create('steps', { run: 'sleep 9', migrate: 'true' }, 'WaitingForStep');
  const { causes, resource } = await whyReport(admin, 'task/steps');
  expect(causes).toMatchObject([{ reason: 'Progressing', object: { name: 'steps-migrate' } }]);
  expect(resource.children).toContainEqual(
    expect.objectContaining({
      kind: 'StatefulSet',
      state: 'held',
      message: 'it waits for Job steps-migrate',
    }),
  );
});

test('a rival writer is named with its fields', async () => {
  await create('fought', { colour: 'green' }, 'Reconciled');
  // The operator corrects it again after five seconds, which ends the contest unless the rival goes on.
  const paintAndAsk = async () => {
    await admin
      .resource(kinds.ConfigMap)
      .patch('fought', { merge: { data: { colour: 'red' } } }, { fieldManager: 'painter' });
    return whyReport(admin, 'task/fought');
  };
  await expect.poll(paintAndAsk).toMatchObject({
    causes: [{ reason: 'Contested', message: expect.stringMatching(/by painter.*\.data\.colour$/) }],
    resource: { children: [{ name: 'fought', contested: ['.data.colour'] }] },
  });
});

test('a pause is the cause of a spec that is not seen, and its advice ends it', async () => {
  await create('still', { colour: 'green' }, 'Reconciled');
  const merge = { metadata: { annotations: { 'opkit.dev/paused': 'true' } }, spec: { colour: 'red' } };
  await admin.resource(Task).patch('still', { merge });
  const { causes } = await whyReport(admin, 'task/still');
  expect(causes).toMatchObject([{ reason: 'Paused' }]);
  await plane.kubectl(causes[0]!.advice.split('kubectl ')[1]!.split(' '));
  await expect.poll(() => causeOf('task/still')).toBeUndefined();
});

test('a watch prints each change once, and outlasts the resource', async () => {
  await create('watched', { run: 'sleep 9' }, 'Progressing');
  const [printed, warned, stop] = [[] as any[], [] as string[], new AbortController()];
  const ended = why(admin, ['task/watched'], {
    output: 'json',
    watch: true,
    intervalMs: 100,
    signal: stop.signal,
    print: (line) => printed.push(line),
    warn: (line) => warned.push(line),
  });
  await until(() => printed.length > 0);
  await markReady(plane, namespace);
  await until(() => JSON.parse(printed.at(-1)).ready);
  await admin.resource(Task).delete('watched');
  await until(() => warned.length > 0);
  stop.abort();
  expect(await ended).toBe(false);
  expect(warned).toEqual(['There is no Task watched in the namespace default; still watching']);
  expect(printed.filter((line, index) => line.includes('\n') || line === printed[index - 1])).toEqual([]);
});

test('a workload that runs on while its update waits for a Secret is not shown as ready', async () => {
  await create('waits', { run: 'sleep 9' }, 'Progressing');
  await markReady(plane, namespace);
  await reaches('waits', 'Reconciled');
  await admin.resource(Task).patch('waits', { merge: { spec: { key: 'ABSENT' } } });
  await reaches('waits', 'SecretMissing');
  const { causes, resource } = await whyReport(admin, 'task/waits');
  expect(causes).toMatchObject([{ reason: 'SecretMissing' }]);
  expect(resource.children.filter(({ kind }) => kind === 'StatefulSet')).toMatchObject([
    { state: 'held', message: 'it waits for a Secret' },
  ]);
});
