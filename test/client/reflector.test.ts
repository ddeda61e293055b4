import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { Collection } from '../../src/client/collection.js';
import { ConnectionError } from '../../src/client/errors.js';
import { Reflector } from '../../src/client/reflector.js';
import { clientTiming } from '../../src/client/timing.js';
import { ConfigMap } from '../../src/kube/built-in.js';
import { object, pass, refusal, scriptedSource, usePausedClock } from './scripted.js';

usePausedClock();

function start() {
  const source = scriptedSource();
  const told: string[] = [];
  const reflector = new Reflector<any>(source, {
    transform: (each) => each.metadata.name,
    onList: (names, version) => told.push(`list ${names} at ${version}`),
    onEvent: ({ type, object }) => told.push(`${type} ${object.metadata.name}`),
    onRefusal: (error) => told.push(error ? `refused ${error.code}` : 'allowed'),
    onError: ({ message }) => told.push(`error: ${message}`),
  });
  const stop = new AbortController();
  const ended = reflector.run(stop.signal);
  onTestFinished(() => stop.abort());
  return { source, told, reflector, stop, ended };
}

async function watching() {
  const started = start();
  await started.source.page([object('one', 1)], 5);
  started.source.open();
  started.told.length = 0;
  return started;
}

test('lists, then goes from one watch to the next with no pause', async () => {
  const { source, told } = start();
  await source.page([object('one', 1)], 5, true);
  await source.page([object('two', 2)], 5);
  source.open();
  source.event('ADDED', object('three', 6));
  await pass(25_000);
  await source.end();
  expect(told).toEqual(['list one,two at 5', 'ADDED three']);
  expect(source.calls).toEqual(['list', 'watch 5', 'watch 6']);
});

test.for([500, 410, 403, 404])('passes on no part of a list whose second page gives %i', async (code) => {
  const { source, told } = start();
  await source.page([object('one', 1)], 5, true);
  await source.end(refusal(code));
  await source.backoff();
  await source.page([object('two', 6)], 7);
  expect(told.filter((line) => line.startsWith('list'))).toEqual(['list two at 7']);
});

test.for([
  [500, [800, 1600, 3200, 6400, 12_800, 15_000, 15_000]],
  [403, [800, 1600, 3200, 6400, 12_800, 15_000, 15_000]],
  [404, [800, 1600, 2500, 2500]],
] as const)('backs off after each %i, and jitter at most doubles that', async ([code, expected]) => {
  const { source } = start();
  const waits = [];
  while (waits.length < expected.length) {
    await source.end(refusal(code));
    waits.push(await source.backoff());
  }
  expect(waits).toEqual(expected);
  vi.mocked(Math.random).mockReturnValue(1);
  await source.end(refusal(code));
  expect(await source.backoff()).toBe(2 * expected.at(-1)!);
});

test('starts the backoff afresh only after a watch that lasted', async () => {
  const { source } = await watching();
  const waits = [];
  for (const lasts of [0, 2000, 2000, 11_000]) {
    source.open();
    await pass(lasts);
    await source.end();
    waits.push(await source.backoff());
    await source.version(5);
  }
  expect(waits).toEqual([800, 1600, 3200, 800]);
});

test.for([
  ['a broken connection', new Error('reset'), 'version'],
  ['a 500', refusal(500), 'version'],
  ['an expired version', refusal(410), 'list'],
  ['a restored etcd', refusal(504, { causes: [{ reason: 'ResourceVersionTooLarge' }] }), 'list'],
  ['a 403', refusal(403), 'list'],
  ['a 404', refusal(404), 'list'],
] as const)('after %s, a watch goes on as it must', async ([, error, next]) => {
  const { source } = await watching();
  source.event('ADDED', object('two', 6));
  await source.end(error);
  await source.backoff();
  expect(source.calls.slice(2)).toEqual([next]);
});

describe('a restore of etcd', () => {
  test.for([
    ['is behind', 4, 'list'],
    ['has our version', 5, 'watch 5'],
    ['is down', new ConnectionError('refused'), 'list'],
    ['is down behind a proxy', refusal(502), 'list'],
    ['is only busy', refusal(429), 'version'],
  ] as const)('is looked for after a watch was cut short: the server %s', async ([, answer, next]) => {
    const { source } = await watching();
    await source.end();
    await source.backoff();
    if (typeof answer === 'number') await source.version(answer);
    else await source.end(answer).then(source.backoff);
    expect(source.calls.slice(2)).toEqual(['version', next]);
  });

  test('is ruled out by a list after the next watch, but not at each cut', async () => {
    const { source } = await watching();
    const cutAndResume = async () => {
      await source.end();
      await source.backoff();
      await source.version(99);
      source.open();
      await pass(25_000);
      await source.end();
      return source.calls.at(-1);
    };
    expect(await cutAndResume()).toBe('list');
    await source.page([], 99);
    expect(await cutAndResume()).toBe('watch 99');
  });

  test.for([
    [29_000, ['list', 'watch', 'version', 'watch', 'list', 'watch']],
    [30_000, ['list', 'watch', 'watch', 'watch']],
  ] as const)(
    'is looked for unless a watch has lasted the 30 s that it asked for: %i ms',
    async ([lasts, expected]) => {
      vi.mocked(Math.random).mockReturnValue(1);
      const calls: string[] = [];
      const transport: any = {
        timing: clientTiming,
        json({ query }: any) {
          calls.push(query.limit === 1 ? 'version' : 'list');
          return Promise.resolve({ items: [], metadata: { resourceVersion: '5' } });
        },
        send({ query }: any, { onOpen }: any) {
          const ms = calls.includes('watch') ? query.timeoutSeconds * 1000 : lasts;
          calls.push('watch');
          onOpen();
          return new Promise((resolve) => setTimeout(resolve, ms));
        },
      };
      const stop = new AbortController();
      onTestFinished(() => stop.abort());
      const sink: any = { onList: () => undefined };
      void new Reflector(new Collection(transport, ConfigMap, {}), sink).run(stop.signal);
      await pass(70_000);
      expect(calls).toEqual(expected);
    },
  );

  test('may have happened while a watch hung', async () => {
    const { source } = await watching();
    await pass(33_000);
    await source.end(new ConnectionError('no whole answer in 33 s'));
    await source.backoff();
    expect(source.calls.slice(2)).toEqual(['list']);
  });

  test.for([
    [false, 2],
    [true, 0],
  ] as const)('is looked for only on a watch that is quiet for long (busy: %s)', async ([busy, checks]) => {
    const { source } = await watching();
    for (let round = 0; round < 10; round++) {
      source.open();
      if (busy) source.event('MODIFIED', object('one', 6 + round));
      await pass(25_000);
      await source.end();
      if (source.calls.at(-1) === 'version') await source.version(99);
    }
    expect(source.calls.filter((call) => !call.startsWith('watch'))).toEqual([
      'list',
      ...Array(checks).fill('version'),
    ]);
  });
});

test('asks for a list whole once it has expired twice between pages', async () => {
  const { source, told } = start();
  for (const code of [410, 500, 410]) {
    await source.end(refusal(code));
    await source.backoff();
  }
  expect(source.calls).toEqual(['list', 'list', 'list', 'list whole']);
  expect(told).toEqual(['error: refused with 500']);
});

test('is down from the first failure until a watch has stood for a second', async () => {
  const { source, reflector } = await watching();
  expect(reflector.downMs).toBe(0);
  await source.end(new Error('reset'));
  await source.backoff();
  await source.version(5);
  // As from a proxy that ends each watch at once.
  source.open();
  await source.end();
  await source.backoff();
  await source.version(5);
  source.open();
  await pass(1000);
  expect(reflector.downMs).toBe(3400);
  await pass(1);
  expect(reflector.downMs).toBe(0);
});

test('a refusal is no outage, and ends only when a watch opens', async () => {
  const { source, told, reflector } = await watching();
  await source.end(refusal(403));
  await source.backoff();
  await source.page([], 8);
  await source.end(refusal(403));
  await source.backoff();
  expect(reflector.downMs).toBe(0);
  await source.end(new Error('reset'));
  await source.backoff();
  await source.page([], 9);
  source.open();
  expect(told).toEqual(['refused 403', 'list  at 8', 'refused 403', 'error: reset', 'list  at 9', 'allowed']);
});

test('stops in the middle of a backoff, and leaves no timer', async () => {
  const { source, stop, ended } = start();
  await source.end(refusal(500));
  stop.abort();
  await ended;
  expect([source.calls, vi.getTimerCount()]).toEqual([['list'], 0]);
});

describe('catching up', () => {
  async function asked(begin = watching) {
    const started = await begin();
    const done = vi.fn();
    void started.reflector.catchUp().then(done);
    await pass();
    return { ...started, done };
  }

  test('gives the open watch up, and takes short ones until one has nothing to tell', async () => {
    const { source, told, done, reflector } = await asked();
    await source.version(9);
    source.event('ADDED', object('two', 6));
    await pass(1000);
    await source.end();
    expect(done).not.toHaveBeenCalled();
    await pass(1000);
    await source.end();
    expect(done).toHaveBeenCalled();
    expect(source.calls.slice(2)).toEqual(['version', 'watch 5 briefly', 'watch 6 briefly', 'watch 6']);
    expect([told, reflector.downMs]).toEqual([['ADDED two'], 0]);
  });

  test('needs no watch at the latest version', async () => {
    const { source, done } = await asked();
    await source.version(5);
    expect(done).toHaveBeenCalled();
    expect(source.calls.slice(2)).toEqual(['version', 'watch 5']);
  });

  test.for([
    ['etcd has been restored', 3, undefined],
    ['a proxy ends the watch early', 9, undefined],
    ['the version has expired', 9, refusal(410)],
  ] as const)('takes a new list when %s', async ([, latest, error]) => {
    const { source, done } = await asked();
    await source.version(latest);
    if (latest > 5) await source.end(error);
    await pass(1000);
    expect(source.calls.at(-1)).toBe('list');
    expect(done).not.toHaveBeenCalled();
    await source.page([], 10);
    expect(done).toHaveBeenCalled();
  });

  test('does not go by a list that was begun before', async () => {
    const { source, done } = await asked(async () => start());
    await source.page([], 5);
    expect(source.calls).toEqual(['list', 'version']);
    expect(done).not.toHaveBeenCalled();
  });

  test('has nothing to wait for once the kind is refused', async () => {
    const { source, done, told } = await asked();
    await source.end(refusal(403));
    expect(told).toEqual(['refused 403']);
    expect(done).toHaveBeenCalled();
  });
});
