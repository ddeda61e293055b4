import { ConfigMap, ConnectionError } from 'cdk8s-operator-kit/client';
import { describe, test, type TestContext } from 'vitest';
import { Client } from '../../src/client/client.js';
import { Collection } from '../../src/client/collection.js';
import { loadConfig } from '../../src/client/config.js';
import { Reflector } from '../../src/client/reflector.js';
import { Transport } from '../../src/client/transport.js';
import { errorEvent, startFaultProxy } from '../support/fault-proxy.js';
import { usePlane } from '../support/plane.js';
import { failure, inBatches, names, Note, note, open, record } from './fixtures.js';

const plane = usePlane({ controllerManager: false, crowd: false });
plane.beforeAll(() => plane.installCrds(Note.crd()));

const timing = { firstBackoffMs: 100, maxBackoffMs: 800 };

/** `client` and `notes` go through the proxy; `direct` does not. */
async function setup({ onTestFinished }: TestContext) {
  const proxy = await startFaultProxy(plane);
  onTestFinished(() => proxy.close());
  const namespace = await plane.namespace();
  const kubeconfig = proxy.kubeconfig(plane.kubeconfig);
  const client = new Client(new Transport(loadConfig({ kubeconfig }), { timing }), 'opkit');
  onTestFinished(() => client.close());
  const admin = open({ kubeconfig: plane.kubeconfig }, onTestFinished);
  const [notes, direct] = [client.resource(Note, namespace), admin.resource(Note, namespace)];
  return { proxy, kubeconfig, namespace, client, admin, notes, direct };
}

const any = () => true;

describe.concurrent('requests', () => {
  test('429 is repeated after Retry-After', async (context) => {
    const { proxy, notes } = await setup(context);
    proxy.inject(any, (exchange) => exchange.refuse(429, { 'retry-after': '1' }), 1);
    await notes.create(note('a'));
    const [first, second] = proxy.requests;
    context.expect(proxy.requests.map(({ code }) => code)).toEqual([429, 201]);
    context.expect(second!.at - first!.at).toBeGreaterThan(990);
  });

  test('429 fails after six tries, and a plain 500 at once', async (context) => {
    const { proxy, notes } = await setup(context);
    proxy.inject(any, (exchange) => exchange.refuse(429, { 'retry-after': '0' }), 6);
    proxy.inject(any, (exchange) => exchange.refuse(500));
    const reasons = [(await failure(notes.list())).reason, (await failure(notes.list())).reason];
    context.expect([reasons, proxy.requests.length]).toEqual([['TooManyRequests', 'InternalError'], 7]);
  });

  test('a read is repeated after a reset, and a write never', async (context) => {
    const { proxy, notes } = await setup(context);
    proxy.inject(any, (exchange) => exchange.swallow().then(exchange.reset), 2);
    const error = await failure(notes.create({ metadata: { generateName: 'a-' }, spec: { text: 'a' } }));
    context.expect(error).toBeInstanceOf(ConnectionError);
    context.expect(await notes.list()).toHaveLength(1);
    context.expect(proxy.requests.map(({ method }) => method)).toEqual(['POST', 'GET', 'GET']);
  });

  test('a request with no answer ends at its deadline, or on its signal', async (context) => {
    const { proxy, client, notes } = await setup(context);
    proxy.inject(any, () => undefined);
    await context
      .expect(client.request({ path: '/version', timeoutMs: 200 }))
      .rejects.toThrow('no whole answer in 0.2 s');
    await context
      .expect(notes.list({ signal: AbortSignal.timeout(200) }))
      .rejects.toMatchObject({ name: 'TimeoutError' });
  });

  test('an answer that is not JSON is never quoted', async (context) => {
    const { proxy, notes } = await setup(context);
    proxy.inject(any, (exchange) => exchange.reply('hunter2'));
    const { message } = await failure(notes.get('a'));
    context.expect(message).toContain('the answer is not JSON');
    context.expect(message).not.toContain('hunter2');
  });

  test('the hooks see every attempt, and the guard keeps one from being sent', async (context) => {
    const { proxy, kubeconfig } = await setup(context);
    const codes: unknown[] = [];
    const transport = new Transport(loadConfig({ kubeconfig }), {
      onResponse: (_method, code) => codes.push(code),
      guard({ method }) {
        if (method) throw new Error('no writes');
      },
    });
    context.onTestFinished(() => transport.close());
    proxy.disconnect();
    await failure(transport.send({ path: '/version' }));
    proxy.heal();
    await context.expect(transport.send({ method: 'DELETE', path: '/version' })).rejects.toThrow('no writes');
    await transport.send({ path: '/version' });
    context.expect([codes, proxy.requests.length]).toEqual([[undefined, undefined, 200], 1]);
  });

  test('watch goes on where a request ended, and rejects once its version has expired', async (context) => {
    const { proxy, notes, direct } = await setup(context);
    const events = notes.watch({
      resourceVersion: (await direct.create(note('a'))).metadata.resourceVersion,
    });
    await Promise.all([events.next(), direct.create(note('b'))]);
    proxy.endWatches();
    await direct.create(note('c'));
    context.expect((await events.next()).value.object.spec.text).toBe('c');
    proxy.endWatches(410);
    await context.expect(events.next()).rejects.toMatchObject({ reason: 'Expired' });
  });
});

describe.concurrent('an informer', () => {
  test.for([
    [
      'resumes its watch',
      false,
      ['delete gone', 'delete again', 'add anew', 'update edited>new', 'add added'],
    ],
    ['must list again', true, ['delete again', 'delete gone', 'add added', 'add anew', 'update edited>new']],
  ] as const)('misses nothing while disconnected, when it %s', async ([, expired, wanted], context) => {
    const { proxy, client, namespace, direct } = await setup(context);
    for (const name of ['again', 'edited', 'gone', 'same']) await direct.create(note(name));
    const informer = client.informer(Note, { namespace });
    await informer.synced();
    const { events } = record(informer);
    await context.expect.poll(proxy.openWatches).toBe(1);
    proxy.inject(
      ({ watch }) => watch,
      (exchange) => exchange.reset(),
    );
    proxy.endWatches();
    events.length = 0;
    await direct.delete('gone');
    await direct.delete('again');
    await direct.create({ ...note('again'), spec: { text: 'anew' } });
    await direct.patch('edited', { merge: { spec: { text: 'new' } } });
    await direct.create(note('added'));
    proxy.heal();
    if (expired)
      proxy.inject(
        ({ watch }) => watch,
        (exchange) => exchange.reply(errorEvent(410)),
        1,
      );
    await context.expect.poll(() => events).toEqual(wanted);
    context.expect(names(informer.lister.list())).toEqual(['added', 'again', 'edited', 'same']);
    const lists = proxy.requests.filter(({ query }) => query.get('limit') === '500');
    context.expect(lists).toHaveLength(expired ? 2 : 1);
  });

  test('shows no half of a list that expires, and in the end asks for it whole', async (context) => {
    const { proxy, client, admin, namespace } = await setup(context);
    const configMaps = admin.resource(ConfigMap, namespace);
    await inBatches([...Array(501).keys()], (index) =>
      configMaps.create({ metadata: { name: `map-${index}` } }),
    );
    proxy.inject(
      ({ query }) => query.has('continue'),
      (exchange) => exchange.refuse(410),
    );
    const informer = client.informer(ConfigMap, { namespace });
    const sizes = new Set<number>();
    informer.on({ add: () => sizes.add(informer.lister.list().length) });
    await informer.synced();
    context.expect([...sizes]).toEqual([501]);
    const lists = proxy.requests
      .filter(({ watch }) => !watch)
      .map(({ query, code }) => `${query.get('limit')} ${code}`);
    context.expect(lists).toEqual(['500 200', '500 410', '500 200', '500 410', '0 200']);
  });

  test.for([
    ['fail', errorEvent(500)],
    ['end', ''],
  ])('counts as down, and backs off, while its watches open only to %s', async ([, text], context) => {
    const { proxy, client, namespace } = await setup(context);
    const rule = proxy.inject(
      ({ watch }) => watch,
      (exchange) => exchange.reply(text!),
    );
    const ignore = () => undefined;
    const transform = (object: any) => object;
    const sink = { transform, onList: ignore, onEvent: ignore, onRefusal: ignore, onError: ignore };
    const reflector = new Reflector(new Collection(client.transport, Note, { namespace }), sink);
    const stop = new AbortController();
    context.onTestFinished(() => stop.abort());
    void reflector.run(stop.signal);
    await context.expect.poll(() => rule.hits).toBeGreaterThan(2);
    const [first, , third] = proxy.requests.filter(({ watch }) => watch);
    context.expect(third!.at - first!.at).toBeGreaterThan(290);
    context.expect(reflector.downMs).toBeGreaterThan(290);
    proxy.heal();
    await context.expect.poll(() => reflector.downMs).toBe(0);
  });
});
