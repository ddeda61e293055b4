import { ConfigMap, editable, externalKind, Namespace } from 'cdk8s-operator-kit/client';
import { expect, test } from 'vitest';
import { widgets } from '../apply/support.js';
import { usePlane } from '../support/plane.js';
import { names, Note, note, open, record } from './fixtures.js';

const plane = usePlane({ controllerManager: false, audit: true });
plane.beforeAll(() => plane.installCrds(Note.crd()));

async function setup() {
  const client = open({ kubeconfig: plane.kubeconfig });
  const namespace = await plane.namespace();
  const notes = client.resource(Note, namespace);
  return { client, namespace, notes, informer: client.informer(Note, { namespace }) };
}

test('handlers hear of each add, update and delete, and a late one of what is cached', async () => {
  const { notes, informer } = await setup();
  const early = record(informer);
  await informer.synced();
  await notes.create(note('a'));
  await notes.patch('a', { merge: { spec: { text: 'b' } } });
  await expect.poll(() => early.events).toEqual(['add a', 'update a>b']);
  const late = record(informer);
  early.stop();
  await notes.delete('a');
  await expect.poll(() => late.events).toEqual(['add b', 'delete b']);
  expect(early.events).toHaveLength(2);
});

test('an object that leaves the selector is a delete', async () => {
  const { client, namespace, notes } = await setup();
  await notes.create(note('a', { shown: 'yes' }));
  const informer = client.informer(Note, { namespace, labelSelector: 'shown' });
  const { events } = record(informer);
  await informer.synced();
  await notes.patch('a', { merge: { metadata: { labels: null } } });
  await expect.poll(() => events).toEqual(['add a', 'delete a']);
});

test('users of one informer share one list, and its lister sends nothing', async () => {
  const { client, namespace, notes, informer } = await setup();
  const again = client.informer(Note, { namespace });
  expect(again).toBe(informer);
  await notes.create(note('a'));
  await expect.poll(() => names(again.lister.list())).toEqual(['a']);
  const reads = (await plane.auditLog()).filter(
    (entry) =>
      entry.namespace === namespace && ['get', 'list'].includes(entry.verb) && entry.resource === 'notes',
  );
  expect(reads.map(({ uri }) => uri.split('?')[1])).toEqual(['limit=500']);
});

test('a lister reads by name, namespace, label selector and index', async () => {
  const { client, namespace, notes } = await setup();
  const other = await plane.namespace();
  await notes.create({
    ...note('a', { run: namespace, tier: 'web' }),
    spec: { text: 'a', tags: ['x', 'y'] },
  });
  await client
    .resource(Note, other)
    .create({ ...note('b', { run: namespace }), spec: { text: 'b', tags: ['y'] } });
  const informer = client.informer(Note, { labelSelector: `run=${namespace}` });
  await informer.synced();
  informer.addIndex('tag', ({ spec }) => spec.tags);
  const { lister } = informer;

  expect([lister.get('a', namespace)?.spec.text, lister.get('a', other)]).toEqual(['a', undefined]);
  expect(names(lister.list())).toEqual(['a', 'b']);
  expect(names(lister.list({ namespace: other }))).toEqual(['b']);
  expect(names(lister.list({ labelSelector: '!tier' }))).toEqual(['b']);
  expect(names(lister.list({ namespace: other, labelSelector: 'tier' }))).toEqual([]);
  expect(names(lister.byIndex('tag', 'y'))).toEqual(['a', 'b']);
  expect(() => lister.byIndex('tags', 'y')).toThrow('There is no index named "tags"');

  await notes.patch('a', { merge: { spec: { tags: ['z'] } } });
  await client.resource(Note, other).delete('b');
  await expect
    .poll(() => ['x', 'y', 'z'].map((tag) => names(lister.byIndex('tag', tag))))
    .toEqual([[], [], ['a']]);
  expect(lister.list({ namespace: other })).toEqual([]);
});

test('built-in and cluster-scoped kinds are cached too', async () => {
  const { client, namespace } = await setup();
  await client.resource(ConfigMap, namespace).create({ metadata: { name: 'a' }, data: { key: 'value' } });
  const [configMaps, namespaces] = [client.informer(ConfigMap, { namespace }), client.informer(Namespace)];
  await Promise.all([configMaps.synced(), namespaces.synced()]);
  expect(configMaps.lister.get('a', namespace)).toMatchObject({ kind: 'ConfigMap', data: { key: 'value' } });
  expect(namespaces.lister.get(namespace)?.status?.phase).toBe('Active');
});

test('cached objects are frozen, and an editable copy can be written back', async () => {
  const { namespace, notes, informer } = await setup();
  await notes.create({ ...note('a'), spec: { text: 'a', tags: ['x'] } });
  await expect.poll(() => informer.lister.list()).toHaveLength(1);
  const cached = informer.lister.get('a', namespace)!;
  expect(() => (cached.spec.tags as string[]).push('y')).toThrow(TypeError);
  expect(cached.metadata.managedFields).toBeUndefined();
  const copy = editable(cached);
  copy.spec.tags!.push('y');
  expect((await notes.update(copy)).spec.tags).toEqual(['x', 'y']);
  expect(cached.spec.tags).toEqual(['x']);
});

test('resync repeats update for the handlers that ask for it', async () => {
  const { notes, informer } = await setup();
  const [plain, resyncing] = [record(informer), record(informer, 20)];
  await notes.create(note('a'));
  await expect.poll(() => resyncing.events.slice(0, 3)).toEqual(['add a', 'update a>a', 'update a>a']);
  expect(plain.events).toEqual(['add a']);
  for (const resyncMs of [-1, NaN, Infinity, 2 ** 31])
    expect(() => informer.on({ resyncMs })).toThrow(`resyncMs is ${resyncMs}; use 1 to`);
});

test('a handler or an index that fails is reported, and stops nobody else', async () => {
  const { notes, informer } = await setup();
  const errors: string[] = [];
  informer.on({
    add: ({ spec }) => (spec.text === 'a' ? JSON.parse('{') : Promise.reject(new Error('later'))),
    error: (error) =>
      errors.push(error.name === 'SyntaxError' ? 'at once' : error.message.split(' failed')[0]!),
  });
  informer.addIndex('first', ({ spec }) => spec.tags![0]);
  const { events } = record(informer);
  await informer.synced();
  await notes.create(note('a'));
  await notes.create({ ...note('b'), spec: { text: 'b', tags: ['x'] } });
  await expect.poll(() => errors).toEqual(['Index "first"', 'at once', 'later']);
  expect([events, names(informer.lister.byIndex('first', 'x'))]).toEqual([['add a', 'add b'], ['b']]);
});

test('synced rejects where waiting would not help', async () => {
  const { client } = await setup();
  const nobody = open({ kubeconfig: await plane.kubeconfigForUser({ name: 'nobody' }) }).informer(Note);
  const absent = client.informer(
    externalKind({ group: 'absent.opkit.dev', version: 'v1', kind: 'A', plural: 'as' }),
  );
  for (const informer of [absent, nobody]) informer.on({ error: () => undefined });
  await Promise.all([
    expect(absent.synced()).rejects.toThrow('does not serve as.absent.opkit.dev v1; install its CRD'),
    expect(nobody.synced()).rejects.toMatchObject({ reason: 'Forbidden' }),
  ]);
  const closing = expect(client.informer(ConfigMap).synced()).rejects.toThrow('The client is closed');
  await client.close();
  await closing;
});

test('objects of a version that is no longer served are not taken for deleted', async () => {
  const { client, namespace } = await setup();
  const { crd, widget } = widgets('paused.example.com');
  const Widget = externalKind({
    group: 'paused.example.com',
    version: 'v1',
    kind: 'Widget',
    plural: 'widgets',
  });
  await plane.installCrds(crd);
  await client.resource(Widget, namespace).create(widget('a'));
  const informer = client.informer(Widget, { namespace });
  const heard: string[] = [];
  informer.on({ delete: () => heard.push('deleted'), error: ({ message }) => heard.push(message) });
  await informer.synced();
  await plane.request(
    'PATCH',
    `/apis/apiextensions.k8s.io/v1/customresourcedefinitions/${crd.metadata.name}`,
    [{ op: 'replace', path: '/spec/versions/0/served', value: false }],
  );
  await expect.poll(() => heard).toContainEqual(expect.stringContaining('does not serve widgets'));
  expect(heard).not.toContain('deleted');
  expect(names(informer.lister.list())).toEqual(['a']);
});
