import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { ConfigMap } from '../../src/kube/built-in.js';
import { Cache } from '../../src/runtime/cache/cache.js';
import { object, refusal, scriptedSource, usePausedClock } from './scripted.js';

usePausedClock();

function start(namespaces?: string[], selector?: string) {
  const sources: Record<string, ReturnType<typeof scriptedSource>> = {};
  const log = { debug: vi.fn(), info: vi.fn(), warn: vi.fn(), error: vi.fn() };
  const context: any = { namespaces, managers: [], log };
  const cache = new Cache(
    { kind: ConfigMap, selector },
    context,
    (namespace = 'all') => (sources[namespace] = scriptedSource()),
  );
  const changes: string[] = [];
  const onState = vi.fn();
  cache.onChange.push(({ key, next, origin = 'watch' }) =>
    changes.push(`${key} ${next?.metadata.resourceVersion ?? 'gone'} by ${origin}`),
  );
  cache.onState.push(onState);
  const stop = new AbortController();
  cache.start(stop.signal);
  onTestFinished(() => stop.abort());
  const stored = () =>
    [...cache.store.objects].map(([key, each]) => `${key} ${each.metadata.resourceVersion}`);
  return { cache, sources, source: sources.all!, changes, onState, stored, log };
}

async function filled(selector?: string) {
  const started = start(undefined, selector);
  await started.source.page([object('one', 1)], 5);
  started.source.open();
  expect(started.changes.splice(0)).toEqual(['a/one 1 by list']);
  started.onState.mockClear();
  return started;
}

describe.for([
  [404, 'KindMissing'],
  [403, 'Forbidden'],
] as const)('a %i', ([code, reason]) => {
  test('at start counts as filled, and is told once', async () => {
    const { cache, source, onState, log } = start();
    expect(cache.filled).toBe(false);
    for (let count = 0; count < 3; count++) {
      await source.end(refusal(code));
      await source.backoff();
    }
    expect([cache.filled, cache.installed, cache.downMs]).toEqual([true, code !== 404, 0]);
    expect([cache.problem()?.reason, cache.problem('a')?.reason]).toEqual([reason, reason]);
    expect([onState.mock.calls.length, log.warn.mock.calls.length]).toEqual([1, 1]);
  });

  test('later keeps the store, until a list shows what is true', async () => {
    const { cache, source, onState, stored, changes } = await filled();
    await source.end(refusal(code));
    await source.backoff();
    expect([cache.problem()?.reason, stored(), changes]).toEqual([reason, ['a/one 1'], []]);
    expect(onState).toHaveBeenCalledTimes(1);

    await source.page([object('two', 7)], 8);
    source.open();
    expect([cache.problem(), cache.installed, stored()]).toEqual([undefined, true, ['a/two 7']]);
    expect(onState).toHaveBeenCalledTimes(2);
  });
});

test('any other failure of a first list leaves it unfilled', async () => {
  const { cache, source, onState } = start();
  await source.end(refusal(500));
  expect([cache.filled, cache.problem(), onState.mock.calls]).toEqual([false, undefined, []]);
});

test('one forbidden namespace leaves the others alone', async () => {
  const { cache, sources, stored } = start(['a', 'b']);
  await sources.b!.end(refusal(403));
  expect(cache.filled).toBe(false);
  await sources.a!.page([object('one', 1)], 5);
  expect([cache.filled, stored()]).toEqual([true, ['a/one 1']]);
  expect(['a', 'b', undefined].map((each) => cache.problem(each)?.reason)).toEqual([
    undefined,
    'Forbidden',
    'Forbidden',
  ]);
});

describe('our own write', () => {
  test('keeps its origin when the watch outruns the answer', async () => {
    const { cache, source, changes } = await filled();
    const release = cache.hold('a/one');
    for (const version of [9, 10, 11]) source.event('MODIFIED', object('one', version));
    release({ object: object('one', 10) }, 'us');
    expect(changes).toEqual(['a/one 9 by watch', 'a/one 10 by us', 'a/one 11 by watch']);
  });

  test('is not undone by a watch that lags', async () => {
    const { cache, source, changes } = await filled();
    cache.hold('a/one')({ object: object('one', 10) }, 'us');
    source.event('DELETED', object('one', 8));
    source.event('ADDED', object('one', 9));
    expect(changes).toEqual(['a/one 10 by us']);
  });

  test('is not undone by a list that began before it', async () => {
    const { cache, source, stored } = await filled();
    await source.end(refusal(410));
    await source.backoff();
    cache.hold('a/one')({ goneUid: 'uid-one' }, 'us');
    cache.hold('a/two')({ object: object('two', 12) }, 'us');
    await source.page([object('one', 1)], 10);
    expect(stored()).toEqual(['a/two 12']);
  });

  test('gives way to a list that began after it, as from a restored etcd', async () => {
    const { cache, source, stored } = await filled();
    cache.hold('a/one')({ goneUid: 'uid-one' }, 'us');
    cache.hold('a/two')({ object: object('two', 12) }, 'us');
    await source.end(refusal(410));
    await source.backoff();
    await source.page([object('one', 1)], 3);
    expect(stored()).toEqual(['a/one 1']);
  });

  test('that deletes hides the object’s late events, but not its successor', async () => {
    const { cache, source, changes } = await filled();
    cache.hold('a/one')({ goneUid: 'uid-one' }, 'us');
    source.event('MODIFIED', object('one', 6));
    source.event('DELETED', object('one', 7));
    source.event('ADDED', object('one', 8, { uid: 'another' }));
    expect(changes).toEqual(['a/one gone by us', 'a/one 8 by watch']);
  });

  test('that takes the selected label off removes the object', async () => {
    const { cache, stored } = await filled('!skip');
    cache.hold('a/one')({ object: object('one', 6, { labels: { skip: 'yes' } }) }, 'us');
    expect(stored()).toEqual([]);
  });
});

test('a list replaces what is cached, also under a lower version or the same one', async () => {
  const { cache, source, changes } = await filled();
  source.event('ADDED', object('two', 9));
  source.event('ADDED', object('gone', 10));
  await source.end(refusal(410));
  await source.backoff();
  await source.page([object('one', 1, { labels: { after: 'restore' } }), object('two', 3)], 4);
  source.event('MODIFIED', object('two', 5));
  expect(changes.slice(2).map((line) => line.replace(' by watch', ''))).toEqual([
    'a/one 1',
    'a/two 3',
    'a/gone gone',
    'a/two 5',
  ]);
  expect(cache.store.get('one', 'a')?.metadata.labels).toEqual({ after: 'restore' });
});
