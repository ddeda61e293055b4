import { readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test, vi, type TestContext } from 'vitest';
import { inBatches } from '../../client/fixtures.js';
import { errorEvent, type Fault, type Seen } from '../../support/fault-proxy.js';
import { account, logged, openSite, quick, readyOf, type Site } from '../site.js';
import type { TestPlane } from '../../support/plane.js';

export function networkTests(plane: TestPlane) {
  const watches = 5;
  const any = () => true;
  const isWatch = ({ watch }: Seen) => watch;
  const isList = ({ watch, query }: Seen) => !watch && query.has('limit');
  const isReceipt = ({ method, path }: Seen) => method === 'POST' && path.endsWith('/configmaps');

  /** An operator at rest, with the Widgets that `disturb` works on. */
  async function atRest(context: TestContext, start = (site: Site): Promise<any> => site.start()) {
    const site = await openSite(plane, context);
    for (const name of ['edited', 'deleted', 'robbed']) await site.create(name);
    const operator = await start(site);
    await site.converged();
    await context.expect.poll(site.proxy.openWatches).toBe(watches);
    return { ...site, operator };
  }

  /** Gives the operator one of each sort of work. */
  async function disturb(site: Site) {
    await site.create('added');
    await site.edit('edited', { text: 'second', parts: ['b', 'c'] });
    await site.remove('deleted');
    await plane.request('DELETE', site.path('configmaps', 'robbed-a'));
    await plane.request('PATCH', site.path('configmaps', 'robbed-b'), { data: { text: 'drifted' } });
  }

  /** Deletes a Widget without the operator. Whoever lifts a finalizer by hand takes on its work. */
  async function force(site: Site, name: string) {
    const { uid } = (await site.get(name)).metadata;
    await site.remove(name);
    await plane.request('PATCH', site.path('widgets', name), { metadata: { finalizers: null } });
    await plane.request('DELETE', `${site.path('configmaps')}?labelSelector=receipt%3D${uid}`);
  }

  describe.concurrent('the operator converges after', () => {
    test('a silent connection, which it notices when a watch or a request outstays its time', async (context) => {
      const timing = { watchSeconds: 2, watchGraceMs: 2000, requestMs: 6000 };
      const site = await atRest(context, ({ start }) => start([], { timing }));
      site.proxy.silence();
      const silencedAt = performance.now();
      await disturb(site);
      await site.converged();
      const again = () => site.proxy.requests.filter(({ watch, at }) => watch && at > silencedAt);
      await context.expect.poll(() => again().length).toBeGreaterThanOrEqual(watches);
      const errors = logged(site.operator, 'Cannot watch').map(({ error }) => error);
      context.expect(errors).toContainEqual(context.expect.stringContaining('no whole answer in 4 s'));
    });

    test('connections that are reset, in the middle of writes too', async (context) => {
      const site = await atRest(context);
      let writes = 0;
      const rule = site.proxy.inject(({ write }) => write && writes++ % 3 === 0, site.proxy.reset, 3);
      await disturb(site);
      await site.converged();
      context.expect(rule.hits).toBe(3);
    });

    test.for([
      ['lost', undefined],
      ['a 504', 504],
    ])('writes that land while their answer is %s and the watches are down', async ([, code], context) => {
      const site = await atRest(context);
      // The Widgets' own watch brings the work, and goes at the first write.
      const down = site.proxy.inject(isWatch, (exchange) => exchange.reset());
      const struck = new Set<string>();
      site.proxy.inject(
        ({ write, method, path }) => write && struck.size < struck.add(method + path).size,
        async (exchange) => {
          site.proxy.endWatches();
          await exchange.swallow();
          return code ? exchange.refuse(Number(code)) : exchange.reset();
        },
      );
      await site.create('added');
      await site.converged();
      // The finalizer, the receipt, the Secret and the status.
      context.expect(struck.size).toBeGreaterThanOrEqual(4);
      down.remove();
      await site.remove('added');
      await site.converged();
    });

    test('a create that lands just after its connection broke', async (context) => {
      const site = await atRest(context);
      const isReadBack = (seen: Seen) => isList(seen) && seen.query.get('labelSelector') === 'receipt';
      let brokeAt = Infinity;
      const landsLate: Fault = ({ reset, swallow }) => {
        brokeAt = performance.now();
        reset();
        // Whatever the machine's speed, it is there by the time that it is looked for.
        const landed = swallow();
        site.proxy.inject(isReadBack, ({ forward }) => landed.then(forward));
      };
      site.proxy.inject(isReceipt, landsLate, 1);
      await site.create('added');
      await site.converged();
      context.expect(site.proxy.requests.findLast(isReadBack)!.at - brokeAt).toBeGreaterThan(990);
    });

    test('a create whose answer is lost, for a resource that is then deleted', async (context) => {
      const site = await atRest(context);
      site.proxy.inject(
        (seen) => seen.watch && seen.query.get('labelSelector') === 'receipt',
        (exchange) => exchange.reset(),
      );
      site.proxy.endWatches();
      const rule = site.proxy.inject(
        isReceipt,
        async (exchange) => {
          await exchange.swallow();
          await site.remove('brief');
          exchange.reset();
        },
        1,
      );
      await site.create('brief');
      await site.converged();
      context.expect(rule.hits).toBe(1);
    });

    test('a watch that replays objects which it has since made and deleted again', async (context) => {
      const site = await atRest(context);
      const held: (() => void)[] = [];
      const rule = site.proxy.inject(
        ({ watch, path }) => watch && path.endsWith('/configmaps'),
        ({ forward }) => held.push(forward),
      );
      site.proxy.endWatches();
      await context.expect.poll(() => held.length).toBe(2);
      for (const parts of [['x'], [], ['x'], []]) {
        await site.edit('edited', { parts });
        await site.converged();
      }
      const before = site.proxy.requests.length;
      rule.remove();
      for (const forward of held) forward();
      await plane.request('DELETE', site.path('configmaps', 'robbed-a'));
      await site.converged();
      const writes = site.proxy.requests.slice(before).filter(({ write }) => write);
      context.expect(writes.map(({ path }) => path)).toEqual([site.path('configmaps', 'robbed-a')]);
    });

    test('a resource is deleted while only its own watch is down, and makes nothing for it again', async (context) => {
      const site = await atRest(context);
      site.proxy.inject(
        ({ watch, path }) => watch && path.endsWith('/widgets'),
        () => undefined,
      );
      site.proxy.endWatches();
      await context.expect.poll(site.proxy.openWatches).toBe(watches - 1);
      const before = site.proxy.requests.length;
      await force(site, 'deleted');
      await site.converged();
      await site.operator.settled();
      context.expect(site.proxy.requests.slice(before).filter(({ write }) => write)).toEqual([]);
    });

    test('410 Gone in the middle of a paged list, and acts on no half of it', async (context) => {
      const site = await atRest(context);
      await site.operator.stop();
      // They sort first, so the Widgets' own receipts are on the second page.
      const fillers = Array.from({ length: 500 }, (_, index) => `a-${index}`);
      await inBatches(fillers, (name) =>
        plane.request('POST', site.path('configmaps'), { metadata: { name, labels: { receipt: 'x' } } }),
      );
      const rule = site.proxy.inject(
        ({ query }) => query.has('continue'),
        (exchange) => exchange.refuse(410),
        1,
      );
      const before = site.proxy.requests.length;
      await (await site.start()).settled();
      context.expect(rule.hits).toBe(1);
      context.expect(site.proxy.requests.slice(before).filter(({ write }) => write)).toEqual([]);
      await disturb(site);
      const problems = async () => (await site.problems()).filter((line) => line !== 'extra: receipt of x');
      await context.expect.poll(problems).toEqual([]);
    });

    test('429s, and waits as long as Retry-After says', async (context) => {
      const site = await atRest(context);
      const path = site.path('widgets', 'added');
      site.proxy.inject(
        (seen) => seen.path === path,
        (exchange) => exchange.refuse(429, { 'retry-after': '1' }),
        2,
      );
      site.proxy.inject(any, (exchange) => exchange.refuse(429, { 'retry-after': '0' }), 20);
      site.proxy.endWatches();
      await disturb(site);
      await site.converged();
      const [first, second, third] = site.proxy.requests.filter((seen) => seen.path === path);
      context.expect(Math.min(second!.at - first!.at, third!.at - second!.at)).toBeGreaterThan(990);
    });

    test('500s, which it reports and retries less and less often', async (context) => {
      const site = await atRest(context);
      const path = site.path('secrets', 'edited');
      const rule = site.proxy.inject(
        (seen) => seen.write && seen.path === path,
        (exchange) => exchange.refuse(500),
      );
      await site.edit('edited', { text: 'failing', parts: [] });
      await context.expect
        .poll(async () => readyOf(await site.get('edited')))
        .toMatchObject({ reason: 'ReconcileError', message: 'the proxy made this 500' });
      await context.expect.poll(() => rule.hits).toBeGreaterThanOrEqual(8);
      const tries = site.proxy.requests.filter(({ code }) => code === 500);
      context.expect(tries[7]!.at - tries[0]!.at).toBeGreaterThan(625);
      // Nothing is pruned until every apply has succeeded.
      await plane.request('GET', site.path('configmaps', 'edited-a'));

      rule.remove();
      await site.converged();
      site.proxy.inject(any, (exchange) => exchange.refuse(500), 12);
      site.proxy.endWatches(500);
      await disturb(site);
      await site.converged();
    });

    test('every watch closing at once, with a check of its version for each and no list', async (context) => {
      // No watch may end by itself meanwhile.
      const site = await atRest(context, ({ start }) => start([], { timing: { watchSeconds: 600 } }));
      await site.operator.settled();
      const closedAt = performance.now();
      site.proxy.endWatches();
      await context.expect.poll(site.proxy.openWatches).toBe(watches);
      await site.operator.settled();
      const since = site.proxy.requests.filter(({ at }) => at > closedAt);
      const limits = since.filter((seen) => !seen.watch).map(({ query }) => query.get('limit'));
      context.expect([limits, since.length]).toEqual([Array(watches).fill('1'), 2 * watches]);
      context.expect(since[0]!.at - closedAt).toBeGreaterThan(quick.firstBackoffMs - 10);
      await disturb(site);
      await site.converged();
    });

    test.for([
      ['resumes', false],
      ['must list again', true],
    ])(
      'objects are deleted, or deleted and made anew, while it is cut off and %s',
      async ([, expired], context) => {
        const site = await atRest(context);
        await site.create('again');
        await site.create('gone');
        await site.converged();
        site.proxy.disconnect();
        await disturb(site);
        for (const name of ['again', 'gone']) await force(site, name);
        await site.create('again', { text: 'anew', parts: ['b', 'c'] });
        site.proxy.heal();
        if (expired) site.proxy.inject(isWatch, (exchange) => exchange.reply(errorEvent(410)), watches);
        await site.converged();
      },
    );

    test('its token expires, in a Pod whose token file is replaced late', async (context) => {
      let file = '';
      const site = await atRest(context, async ({ proxy, spawn }) => {
        const env = proxy.inCluster(await plane.inClusterEnv(account));
        file = join(env.OPKIT_SERVICE_ACCOUNT_DIR!, 'token');
        return spawn([], { env });
      });
      const old = readFileSync(file, 'utf8');
      site.proxy.expireToken(old);
      site.proxy.endWatches();
      await disturb(site);
      await context.expect.poll(() => logged(site.operator, 'Cannot watch')[0]?.error).toBe('Unauthorized');
      const fresh = await plane.inClusterEnv(account);
      renameSync(join(fresh.OPKIT_SERVICE_ACCOUNT_DIR!, 'token'), file);
      await site.converged();
      context.expect(JSON.stringify(site.operator.logs)).not.toContain(old);
    });

    test('its token is rotated, and keeps its lease', async (context) => {
      const env = await plane.inClusterEnv(account);
      const file = join(env.OPKIT_SERVICE_ACCOUNT_DIR!, 'token');
      const site = await atRest(context, ({ proxy, spawn }) =>
        spawn(['--leader-elect'], { env: proxy.inCluster(env), timing: { renewMs: 400 } }),
      );
      const old = readFileSync(file, 'utf8');
      const fresh = readFileSync(
        join((await plane.inClusterEnv(account)).OPKIT_SERVICE_ACCOUNT_DIR!, 'token'),
      );
      writeFileSync(`${file}.new`, fresh);
      renameSync(`${file}.new`, file);
      site.proxy.expireToken(old);
      await disturb(site);
      await site.converged();
      const renewals = () =>
        site.proxy.requests.filter(({ path, token }) => path.includes('/leases/') && token === String(fresh));
      await context.expect
        .poll(() => renewals().filter(({ code }) => code === 200).length)
        .toBeGreaterThan(1);
      context.expect(JSON.stringify(site.operator.logs)).not.toContain('Unauthorized');
    });
  });

  test('the operator converges after the API server is killed and restarted', async (context) => {
    const site = await atRest(context);
    // The server dies with the operator's work half done.
    const rule = site.proxy.inject(
      ({ method }) => method === 'PUT',
      () => undefined,
    );
    await site.edit('edited', { text: 'half done' });
    await context.expect.poll(() => rule.hits).toBe(1);
    await plane.restartApiServer(async () => {
      site.proxy.heal();
      site.proxy.reset();
      await context.expect.poll(() => site.operator.probe('/readyz')).toMatch(/^503 the watch on .* down/);
    });
    await disturb(site);
    await site.converged();
    await context.expect.poll(() => site.operator.probe('/readyz')).toBe('200 ok');
  });

  test('/readyz names each watch that has not started or is down, and /healthz waits out an outage', async (context) => {
    const site = await openSite(plane, context);
    const isSecrets = ({ path }: Seen) => path.endsWith('/secrets');
    let letThrough = () => undefined as void;
    const slow = site.proxy.inject(isSecrets, ({ forward }) => (letThrough = forward), 1);
    const { probe } = await site.start();
    await context.expect.poll(() => probe('/readyz')).toBe('503 the watch on secrets has not started');
    await context.expect.poll(() => slow.hits).toBe(1);
    letThrough();
    await context.expect.poll(site.proxy.openWatches).toBe(watches);
    await context.expect.poll(() => probe('/readyz')).toBe('200 ok');

    site.proxy.inject(isSecrets, (exchange) => exchange.refuse(500));
    site.proxy.endWatches();
    await context.expect
      .poll(() => probe('/readyz'))
      .toMatch(/^503 the watch on secrets has been down for \d+ s$/);
    context.expect(await probe('/healthz')).toBe('200 ok');

    const now = performance.now.bind(performance);
    const later = vi.spyOn(performance, 'now').mockImplementation(() => now() + 5 * 60_000);
    context.onTestFinished(() => later.mockRestore());
    await context.expect
      .poll(() => probe('/healthz'))
      .toMatch(/^503 the watch on secrets has been down for 3\d\d s$/);
    site.proxy.heal();
    await context.expect.poll(() => probe('/healthz')).toBe('200 ok');
    context.expect(await probe('/readyz')).toBe('200 ok');
  });
}
