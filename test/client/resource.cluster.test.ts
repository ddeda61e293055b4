import { channel } from 'node:diagnostics_channel';
import {
  ApiError,
  ConfigMap,
  Deployment,
  isApiError,
  Namespace,
  Pod,
  retryOnConflict,
} from 'cdk8s-operator-kit/client';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { usePlane } from '../support/plane.js';
import { failure, names, Note, note, open } from './fixtures.js';

const plane = usePlane({ controllerManager: false });
plane.beforeAll(() => plane.installCrds(Note.crd()));

async function setup() {
  const client = open({ kubeconfig: plane.kubeconfig, fieldManager: 'tests' });
  const namespace = await plane.namespace();
  return { client, namespace, notes: client.resource(Note, namespace) };
}

describe('reads', () => {
  test('get gives what create stored, with its defaults', async () => {
    const { notes, namespace } = await setup();
    const created = await notes.create(note('a'));
    expect(created).toMatchObject({
      kind: 'Note',
      metadata: { namespace },
      spec: { text: 'a', priority: 1 },
    });
    expect(created.metadata.managedFields?.[0]?.manager).toBe('tests');
    expect(await notes.get('a')).toEqual(created);
    expect(await notes.find('b')).toBeUndefined();
  });

  test('list takes label and field selectors, and one namespace or all', async () => {
    const { client, notes, namespace } = await setup();
    await notes.create(note('a', { run: namespace, tier: 'web' }));
    await notes.create(note('b', { tier: 'db' }));
    await client.resource(Note, await plane.namespace()).create(note('c', { run: namespace }));
    expect(names(await notes.list())).toEqual(['a', 'b']);
    expect(names(await notes.list({ labelSelector: 'tier in (db, cache)' }))).toEqual(['b']);
    expect(names(await notes.list({ fieldSelector: 'metadata.name=a' }))).toEqual(['a']);
    const labelSelector = { matchLabels: { run: namespace } };
    expect(names(await notes.list({ labelSelector, allNamespaces: true }))).toEqual(['a', 'c']);
  });

  test('pages show one moment, whatever changes between them', async () => {
    const { notes } = await setup();
    for (const name of 'abcde') await notes.create(note(name));
    const pages = [];
    for await (const { items } of notes.pages({ pageSize: 2 })) {
      if (pages.push(names(items)) === 1) await notes.delete('e');
    }
    expect(pages).toEqual([['a', 'b'], ['c', 'd'], ['e']]);
  });

  test('listed built-in objects say what they are', async () => {
    const { client, namespace } = await setup();
    const found = await client.resource(Namespace).list({ fieldSelector: `metadata.name=${namespace}` });
    expect(found).toMatchObject([{ apiVersion: 'v1', kind: 'Namespace', status: { phase: 'Active' } }]);
  });

  test('watch gives what exists, then each change', async () => {
    const { notes } = await setup();
    await notes.create(note('a'));
    const seen = [];
    for await (const { type, object } of notes.watch()) {
      seen.push(`${type} ${object.spec.text}`);
      if (type === 'ADDED') await notes.patch('a', { merge: { spec: { text: 'é😀' } } });
      else if (type === 'MODIFIED') await notes.delete('a');
      else break;
    }
    expect(seen).toEqual(['ADDED a', 'MODIFIED é😀', 'DELETED é😀']);
  });

  test('watch starts from a version, and keeps to its selector', async () => {
    const { notes } = await setup();
    const { resourceVersion } = (await notes.create(note('before', { keep: 'yes' }))).metadata;
    await notes.create(note('other'));
    await notes.create(note('after', { keep: 'yes' }));
    const events = notes.watch({ resourceVersion, labelSelector: 'keep' });
    expect((await events.next()).value).toMatchObject({ type: 'ADDED', object: { spec: { text: 'after' } } });
    await events.return(undefined);
  });

  test('a kind known only by name is discovered', async () => {
    const { client } = await setup();
    expect(await client.discover(Note.apiVersion, 'Note')).toMatchObject({
      plural: 'notes',
      namespaced: true,
    });
    expect(await client.discover('v1', 'Node')).toMatchObject({ plural: 'nodes', namespaced: false });
    await expect(client.discover('absent.opkit.dev/v1', 'Note')).rejects.toMatchObject({
      reason: 'NotFound',
    });
  });
});

describe('writes', () => {
  test('update changes the spec and updateStatus the status, never the other', async () => {
    const { notes } = await setup();
    const created = await notes.create(note('a'));
    const updated = await notes.update({ ...created, spec: { text: 'b' }, status: { readers: 1 } });
    expect([updated.spec.text, updated.status]).toEqual(['b', undefined]);
    const spec = { text: 'c', priority: 1 };
    const reported = await notes.updateStatus({ ...updated, spec, status: { readers: 2 } });
    expect([reported.spec.text, reported.status]).toEqual(['b', { readers: 2 }]);
  });

  test('merge and JSON patches, on the object and on its status', async () => {
    const { notes } = await setup();
    await notes.create({ ...note('a', { gone: 'soon' }), spec: { text: 'a', tags: ['x'] } });
    await notes.patch('a', { merge: { metadata: { labels: { gone: null } }, spec: { priority: 5 } } });
    await notes.patch('a', { json: [{ op: 'add', path: '/spec/tags/-', value: 'y' }] });
    const last = await notes.patch('a', { merge: { status: { readers: 3 } } }, { subresource: 'status' });
    expect(last).toMatchObject({ spec: { priority: 5, tags: ['x', 'y'] }, status: { readers: 3 } });
    expect(last.metadata.labels).toBeUndefined();
  });

  test('a strategic patch merges containers by name', async () => {
    const { client, namespace } = await setup();
    const deployments = client.resource(Deployment, namespace);
    const labels = { app: 'web' };
    const containers = ['one', 'two'].map((name) => ({ name, image: 'image:1' }));
    await deployments.create({
      metadata: { name: 'web' },
      spec: { selector: { matchLabels: labels }, template: { metadata: { labels }, spec: { containers } } },
    });
    const { spec } = await deployments.patch('web', {
      strategic: { spec: { template: { spec: { containers: [{ name: 'two', image: 'image:2' }] } } } },
    });
    expect(spec?.template.spec?.containers.map(({ image }) => image)).toEqual(['image:1', 'image:2']);
  });

  test('apply creates, drops what is left out, and takes another’s field only by force', async () => {
    const { notes } = await setup();
    await notes.apply({ metadata: { name: 'a' }, spec: { text: 'a', tags: ['x'] } });
    expect((await notes.apply(note('a'))).spec).toEqual({ text: 'a', priority: 1 });
    const rival = { metadata: { name: 'a' }, spec: { text: 'mine' } };
    await expect(notes.apply(rival, { fieldManager: 'rival' })).rejects.toMatchObject({ reason: 'Conflict' });
    expect((await notes.apply(rival, { fieldManager: 'rival', force: true })).spec.text).toBe('mine');
  });

  test('apply keeps any text as it is', async () => {
    const { client, namespace } = await setup();
    const points = [...Array(0x250).keys(), 0x2028, 0x2029, 0xfeff, 0xfffd, 0xfffe, 0xffff, 0x1f600];
    const data = { all: String.fromCodePoint(...points), yes: 'no', spaced: 'a \u0085 b', slash: '\\/' };
    const applied = await client.resource(ConfigMap, namespace).apply({ metadata: { name: 'text' }, data });
    expect(applied.data).toEqual(data);
  });

  test('delete gives the object only while something keeps it', async () => {
    const { client, namespace, notes } = await setup();
    await notes.create(note('plain'));
    await notes.create({ ...note('held'), metadata: { name: 'held', finalizers: ['opkit.dev/test'] } });
    expect(await notes.delete('plain')).toBeUndefined();
    expect((await notes.delete('held'))?.metadata.deletionTimestamp).toBeDefined();

    const pods = client.resource(Pod, namespace);
    const containers = [{ name: 'main', image: 'image:1' }];
    await pods.create({ metadata: { name: 'unscheduled' }, spec: { containers } });
    await pods.create({ metadata: { name: 'running' }, spec: { containers, nodeName: 'node' } });
    expect(await pods.delete('unscheduled')).toBeUndefined();
    expect((await pods.delete('running'))?.metadata.name).toBe('running');
    expect(names(await pods.list())).toEqual(['running']);
    expect((await client.resource(Namespace).delete(namespace))?.status?.phase).toBe('Terminating');
  });

  test('a precondition spares an object that was made anew', async () => {
    const { notes } = await setup();
    const { uid } = (await notes.create(note('a'))).metadata;
    await notes.delete('a', { preconditions: { uid } });
    await notes.create(note('a'));
    await expect(notes.delete('a', { preconditions: { uid } })).rejects.toMatchObject({ reason: 'Conflict' });
  });

  test('deleteCollection keeps to its selector and its namespace', async () => {
    const { client, notes } = await setup();
    const elsewhere = client.resource(Note, await plane.namespace());
    await Promise.all([notes.create(note('a', { old: '1' })), notes.create(note('b'))]);
    await elsewhere.create(note('c', { old: '1' }));
    await notes.deleteCollection({ labelSelector: 'old' });
    await expect(notes.deleteCollection({ labelSelector: { old: '1' } as never })).rejects.toThrow(
      'put labels under matchLabels',
    );
    expect([names(await notes.list()), names(await elsewhere.list())]).toEqual([['b'], ['c']]);
  });

  test('a dry run answers as usual and stores nothing', async () => {
    const { notes } = await setup();
    const stored = await notes.create(note('a'));
    const dryRun = { dryRun: true };
    const spec = { text: 'changed', priority: 1 };
    expect((await notes.create(note('b'), dryRun)).spec.priority).toBe(1);
    expect((await notes.update({ ...stored, spec }, dryRun)).spec).toEqual(spec);
    expect((await notes.patch('a', { merge: { spec } }, dryRun)).spec).toEqual(spec);
    expect((await notes.apply(note('c'), dryRun)).metadata.name).toBe('c');
    expect((await notes.updateStatus({ ...stored, status: { readers: 1 } }, dryRun)).status?.readers).toBe(1);
    await notes.delete('a', dryRun);
    await notes.deleteCollection(dryRun);
    expect(await notes.list()).toEqual([stored]);
  });

  test('retryOnConflict loses no increment among racing writers', async () => {
    const { notes } = await setup();
    await notes.create(note('a'));
    let attempts = 0;
    const increment = async () => {
      attempts++;
      const current = await notes.get('a');
      current.spec.priority++;
      return notes.update(current);
    };
    await Promise.all(Array.from({ length: 6 }, () => retryOnConflict(increment)));
    expect((await notes.get('a')).spec.priority).toBe(7);
    expect(attempts).toBeGreaterThan(6);
  });

  test('retryOnConflict gives up after eight conflicts, and at once on anything else', async () => {
    const { notes } = await setup();
    const stale = await notes.create(note('a'));
    await notes.patch('a', { merge: { spec: { text: 'newer' } } });
    let attempts = 0;
    const conflict = await failure(retryOnConflict(() => (attempts++, notes.update(stale))));
    const exists = await failure(retryOnConflict(() => (attempts++, notes.create(note('a')))));
    expect([conflict.reason, exists.reason, attempts]).toEqual(['Conflict', 'AlreadyExists', 9]);
  });
});

describe('failures', () => {
  test('an error carries the server’s Status', async () => {
    const { notes } = await setup();
    const error = await failure(
      notes.create({ metadata: { name: 'a' }, spec: { text: 'a', priority: 101 } }),
    );
    expect(error).toBeInstanceOf(ApiError);
    expect([isApiError(error, 'Invalid'), isApiError(error, 'NotFound'), error.code]).toEqual([
      true,
      false,
      422,
    ]);
    expect(error.status.details.causes).toContainEqual(expect.objectContaining({ field: 'spec.priority' }));
    await expect(notes.get('a')).rejects.toMatchObject({
      reason: 'NotFound',
      status: { details: { name: 'a' } },
    });
  });

  test('a field that the schema lacks is reported as a warning', async () => {
    const warnings: string[] = [];
    const client = open({ kubeconfig: plane.kubeconfig, onWarning: (text) => warnings.push(text) });
    const spec = { text: 'a', größe: 1 };
    await client.resource(Note, await plane.namespace()).create({ metadata: { name: 'a' }, spec });
    expect(warnings).toEqual(['unknown field "spec.größe"']);
  });

  test.for(['', '.', '..', 'a/status', 'a%2F'])('the name %j never becomes another path', async (name) => {
    const { notes } = await setup();
    await notes.create(note('a'));
    await expect(notes.delete(name)).rejects.toThrow('The Note name is');
    expect(names(await notes.list())).toEqual(['a']);
  });

  test('a signal stops a call before it is sent, and a watch as it waits', async () => {
    const { notes } = await setup();
    const reason = new Error('enough');
    await expect(notes.create(note('a'), { signal: AbortSignal.abort(reason) })).rejects.toBe(reason);
    expect(await notes.list()).toEqual([]);

    const controller = new AbortController();
    const events = notes.watch({ signal: controller.signal });
    await Promise.all([events.next(), notes.create(note('a'))]);
    const waiting = events.next();
    controller.abort(reason);
    await expect(waiting).rejects.toBe(reason);
  });

  test('closing the client ends its watches, and refuses new calls', async () => {
    const { client, notes } = await setup();
    const events = notes.watch();
    await Promise.all([events.next(), notes.create(note('a'))]);
    const waiting = failure(events.next());
    await client.close();
    expect((await waiting).message).toBe('The client is closed');
    await expect(notes.list()).rejects.toThrow('The client is closed');
  });
});

test('deletes reuse their connections', async () => {
  const { notes } = await setup();
  const all = Array.from({ length: 10 }, (_, index) => `n${index}`);
  for (const name of all) await notes.create(note(name));
  const [connected, onConnected] = [channel('undici:client:connected'), vi.fn()];
  connected.subscribe(onConnected);
  onTestFinished(() => void connected.unsubscribe(onConnected));
  for (const name of all) await notes.delete(name);
  expect(await notes.list()).toEqual([]);
  // The pool may open another while the last answer is still being read.
  expect(onConnected.mock.calls.length).toBeLessThan(3);
});
