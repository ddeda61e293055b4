import { describe, test, type TestContext } from 'vitest';
import { startFaultProxy, type Seen } from '../../support/fault-proxy.js';
import { writesOf, type Account } from '../../support/operator.js';
import { account, ask, logged, openSite, shortLease, type Site } from '../site.js';
import type { TestPlane } from '../../support/plane.js';

export function leaderTests(plane: TestPlane) {
  // The second replica has an account of its own, with the same roles, so that the audit log tells them apart.
  const second: Account = { ...account, name: 'second', user: account.user.replace(account.name, 'second') };
  plane.beforeAll(async () => {
    const { namespace, name } = second;
    await plane.request('POST', `/api/v1/namespaces/${namespace}/serviceaccounts`, { metadata: { name } });
    for (const binding of [
      'clusterrolebindings/widgets-manager-rolebinding',
      `namespaces/${namespace}/rolebindings/widgets-leader-election-rolebinding`,
    ]) {
      await plane.request('PATCH', `/apis/rbac.authorization.k8s.io/v1/${binding}`, [
        { op: 'add', path: '/subjects/-', value: { kind: 'ServiceAccount', name, namespace } },
      ]);
    }
  });

  const hourMs = 3_600_000;
  const leases = `/apis/coordination.k8s.io/v1/namespaces/${account.namespace}/leases`;
  const isLease = ({ path }: Seen) => path.startsWith(leases);
  const leading = (replica: { logs: any[] }) => logged(replica, 'Starting the controllers')[0];
  // Every test has its own selector, which picks everything, and so its own lease.
  const electing = ({ namespace }: Site) => ['--leader-elect', `--selector=!${namespace}`];

  // Processes that start at once are the heaviest load of all.
  let turn: Promise<unknown> = Promise.resolve();
  function pair(...args: Parameters<typeof startPair>) {
    const started = turn.then(() => startPair(...args));
    turn = started.catch(() => undefined);
    return started;
  }

  /** A leader that never stops writing, and a standby that reaches the API server by another way. */
  async function startPair(context: TestContext, { skewMs = 0, busyMs = 400, timing = {} } = {}) {
    const { expect } = context;
    const site = await openSite(plane, context);
    await site.create('busy', { busyMs });
    const leader = await site.spawn(electing(site), { timing, env: { CLOCK_SKEW_MS: String(skewMs) } });
    const writes = (who: Account) => writesOf(plane, who, site.namespace);
    await site.converged();
    const otherWay = await startFaultProxy(plane);
    context.onTestFinished(() => otherWay.close());
    const kubeconfig = otherWay.kubeconfig(await plane.kubeconfigFor(second));
    const standby = await site.spawn(electing(site), {
      kubeconfig,
      timing,
      env: { CLOCK_SKEW_MS: String(-skewMs) },
    });
    const lease = leading(leader).lease as string;
    const looks = () => otherWay.requests.filter((seen) => isLease(seen) && seen.code === 200);
    await expect.poll(looks).not.toEqual([]);

    return {
      site,
      leader,
      standby,
      /** For how long the standby has been looking at the Lease. */
      watchedMs: () => looks().at(-1)!.at - looks()[0]!.at,
      readLease: () => plane.request<any>('GET', `${leases}/${lease}`),
      /** Checks that the standby carries on, and that they never wrote at once. Gives the time that it took the lead. */
      async takeover() {
        await expect.poll(() => leading(standby)).toBeDefined();
        await site.create('later');
        await site.converged();
        const [before, after] = [await writes(account), await writes(second)];
        const firstAt = Math.min(...after.map(({ receivedAt }) => receivedAt));
        expect(Math.min(before.length, after.length)).toBeGreaterThan(5);
        expect(Math.max(...before.map(({ answeredAt }) => answeredAt))).toBeLessThan(firstAt);
        return Date.parse(leading(standby).time) + skewMs;
      },
    };
  }

  describe.concurrent('leader election', () => {
    test('the standby takes over once the lease has run out after kill -9, though the leader’s clock was ahead', async (context) => {
      const { leader, takeover, readLease } = await pair(context, { skewMs: hourMs, timing: shortLease });
      context.expect(Date.parse((await readLease()).spec.renewTime) - Date.now()).toBeGreaterThan(hourMs / 2);
      await leader.kill('SIGKILL');
      const renewedAt = Date.parse((await readLease()).spec.renewTime) - hourMs;
      context.expect((await takeover()) - renewedAt).toBeGreaterThanOrEqual(shortLease.leaseSeconds * 1000);
      context.expect((await readLease()).spec.leaseTransitions).toBe(1);
    });

    test('a leader whose clock is behind keeps its lease, and on SIGTERM releases it after the pass under way', async (context) => {
      const { site, leader, standby, watchedMs, takeover, readLease } = await pair(context, {
        skewMs: -hourMs,
        busyMs: 1500,
        timing: shortLease,
      });
      context.expect(Date.now() - Date.parse((await readLease()).spec.renewTime)).toBeGreaterThan(hourMs / 2);
      await context.expect.poll(watchedMs).toBeGreaterThan(shortLease.leaseSeconds * 1000 + 500);
      context.expect(leading(standby)).toBeUndefined();
      const begun = logged(leader, 'Busy').length;
      await context.expect.poll(() => logged(leader, 'Busy').length).toBeGreaterThan(begun);
      context.expect(await leader.kill('SIGTERM')).toBe(0);
      const writes = site.proxy.requests.filter(({ write }) => write);
      const statuses = writes.filter(({ path, code }) => path.endsWith('/status') && code === 200);
      context.expect(statuses).toHaveLength(logged(leader, 'Busy').length);
      context.expect(isLease(writes.at(-1)!)).toBe(true);
      context.expect((await readLease()).spec.holderIdentity).not.toBe(leading(leader).identity);
      await takeover();
    });

    test('a leader keeps its lease when it is stopped with a write unanswered, as that may still land', async (context) => {
      const site = await openSite(plane, context);
      const rule = site.proxy.inject(
        ({ method }) => method === 'PATCH',
        () => undefined,
      );
      await site.create('stuck');
      const operator = await site.spawn(electing(site), { timing: { drainMs: 500 } });
      await context.expect.poll(() => rule.hits).toBe(1);
      context.expect(await operator.kill('SIGTERM')).toBe(0);
      context.expect(logged(operator, 'The pass was abandoned, as the operator is stopping')).toHaveLength(1);
      const { lease, identity } = leading(operator);
      context
        .expect((await plane.request<any>('GET', `${leases}/${lease}`)).spec.holderIdentity)
        .toBe(identity);
    });

    test('a leader that cannot renew stops writing and exits, though its writes would get through', async (context) => {
      const { site, leader, takeover } = await pair(context, { timing: shortLease });
      site.proxy.inject(isLease, () => undefined);
      context.expect(await leader.exited).toBe(1);
      context.expect(leader.logs.at(-1).msg).toMatch(/^Lost the lease widgets-leader-/);
      await takeover();
    });

    test('a leader that was frozen past its lease writes nothing when it wakes', async (context) => {
      const { leader, standby, takeover } = await pair(context, { busyMs: 1500, timing: shortLease });
      const begun = logged(leader, 'Busy').length;
      // In the middle of a pass, whose write falls due the moment that it wakes.
      await context.expect.poll(() => logged(leader, 'Busy').length).toBeGreaterThan(begun);
      leader.child.kill('SIGSTOP');
      await context.expect.poll(() => logged(standby, 'Busy').length).toBeGreaterThan(1);
      context.expect(await leader.kill('SIGCONT')).toBe(1);
      await takeover();
    });

    test('a pass that blocks the thread for longer than the lease costs neither that nor /healthz', async (context) => {
      const { expect } = context;
      const { site, leader, standby } = await pair(context, { timing: shortLease });
      await site.create('slow', { blockMs: shortLease.leaseSeconds * 1000 + 1500 });
      await expect.poll(() => logged(leader, 'Blocking')).toHaveLength(1);
      expect(await ask(leader, '/healthz')).toBe('200 ok');
      expect((await site.get('slow')).status?.text).toBeUndefined();
      await site.converged();
      expect([leader.child.exitCode, leading(standby)]).toEqual([null, undefined]);
    });

    test('a thread that stays blocked fails /healthz and loses the lease, and writes nothing when it wakes', async (context) => {
      const timing = { ...shortLease, unhealthyMs: 3000 };
      const { site, leader, standby } = await pair(context, { timing });
      await site.create('slow', { blockMs: 11_000 });
      await context.expect
        .poll(() => ask(leader, '/healthz'))
        .toMatch(/^503 the main thread has been blocked/);
      const before = site.proxy.requests.length;
      await site.edit('slow', { blockMs: 0 });
      context.expect(await leader.exited).toBe(1);
      context
        .expect(site.proxy.requests.slice(before).filter((seen) => seen.write && !isLease(seen)))
        .toEqual([]);
      await context.expect.poll(() => leading(standby)).toBeDefined();
      await site.converged();
    });

    test('a log reader that stalls holds nothing up, and is told what it missed', async (context) => {
      const site = await openSite(plane, context);
      const operator = await site.spawn(electing(site));
      await context.expect.poll(() => leading(operator)).toBeDefined();
      operator.child.stderr.pause();
      await site.create('loud', { logLines: 6000 });
      await site.converged();
      context.expect(await ask(operator, '/healthz')).toBe('200 ok');
      operator.child.stderr.resume();
      const dropped = () => logged(operator, 'Dropped log lines, as nothing read them')[0]?.lines ?? 0;
      await context.expect.poll(dropped).toBeGreaterThan(1000);
      // Or a failure would print them all.
      operator.logs.length = 0;
    });

    test('the leader stays through a silent connection, and a Lease that is edited or deleted', async (context) => {
      const { site, leader, standby, readLease } = await pair(context, { timing: { renewMs: 400 } });
      const { identity, lease } = leading(leader);
      for (const fault of [
        () => site.proxy.silence(),
        () => plane.request('PATCH', `${leases}/${lease}`, { metadata: { labels: { edited: 'yes' } } }),
        () => plane.request('DELETE', `${leases}/${lease}`),
      ]) {
        await fault();
        const faultAt = Date.now();
        await context.expect
          .poll(async () => Date.parse((await readLease()).spec.renewTime))
          .toBeGreaterThan(faultAt);
      }
      context.expect((await readLease()).spec.holderIdentity).toBe(identity);
      context.expect([leader.child.exitCode, leading(standby)]).toEqual([null, undefined]);
    });
  });

  describe('an instance', () => {
    test.concurrent('stops when another name is written into its Lease', async (context) => {
      const site = await openSite(plane, context);
      const operator = await site.start(electing(site));
      await context.expect.poll(() => leading(operator)).toBeDefined();
      const path = `${leases}/${leading(operator).lease}`;
      await plane.request('PATCH', path, { spec: { holderIdentity: 'another' } });
      context.expect((await operator.ended)?.message).toMatch(/^Lost the lease/);
      context.expect((await plane.request<any>('GET', path)).spec.holderIdentity).toBe('another');
    });

    test.concurrent(
      'that stands by is ready while it can reach the lease, and writes nothing',
      async (context) => {
        const site = await openSite(plane, context);
        const leader = await site.start(electing(site), { kubeconfig: await plane.kubeconfigFor(second) });
        await context.expect.poll(() => leading(leader)).toBeDefined();
        const standby = await site.start(electing(site));
        await context.expect.poll(() => standby.probe('/readyz')).toBe('200 ok');
        site.proxy.inject(isLease, (exchange) => exchange.refuse(403));
        await context.expect
          .poll(() => standby.probe('/readyz'))
          .toMatch(/^503 lease widgets-leader-\w+: .*403/);
        context.expect(await standby.probe('/healthz')).toBe('200 ok');
        site.proxy.heal();
        await context.expect.poll(() => standby.probe('/readyz')).toBe('200 ok');
        await site.create('one');
        await site.converged();
        await standby.stop();
        context.expect(site.proxy.requests.filter((seen) => seen.write)).toEqual([]);
      },
    );

    /** A standby whose watches have told it nothing of the leader's last writes. */
    async function behind(context: TestContext, timing = {}) {
      const site = await openSite(plane, context);
      await site.create('old');
      const leader = await site.start(electing(site), { kubeconfig: await plane.kubeconfigFor(second) });
      await site.converged();
      // Only the Widgets' own watch is prompt, which is the worst case: it brings passes, and their children are late.
      const late: (() => void)[] = [];
      const delay = site.proxy.inject(
        ({ watch, path }) => watch && !path.endsWith('/widgets'),
        (exchange) => late.push(exchange.forward),
      );
      const standby = await site.start(electing(site), { timing });
      await context.expect.poll(() => late.length).toBe(4);
      await site.create('new');
      await site.edit('old', { text: 'second', parts: ['c'] });
      await site.converged();
      await leader.settled();
      // Claims are listed before a prune, and fill no cache.
      const lists = () =>
        site.proxy.requests.filter(
          ({ path, query }) =>
            query.has('limit') && query.get('limit') !== '1' && !path.endsWith('/persistentvolumeclaims'),
        );
      return { site, leader, standby, delay, late, lists };
    }

    test.concurrent('that takes over catches up without a list, and so repeats no write', async (context) => {
      const { site, leader, standby, delay, lists } = await behind(context);
      context.expect(lists()).toHaveLength(5);
      delay.remove();
      await leader.stop();
      await standby.settled();
      context.expect(await writesOf(plane, account, site.namespace)).toEqual([]);
      await site.edit('new', { text: 'third' });
      await site.converged();
      context.expect(lists()).toHaveLength(5);
    });

    test.concurrent(
      'that cannot catch up takes the lease, and runs no pass until it has',
      async (context) => {
        const { site, leader, standby, delay, late } = await behind(context, { catchUpMs: 300 });
        await leader.stop();
        await context.expect.poll(() => leading(standby)).toBeDefined();
        await site.edit('new', { text: 'third' });
        const renewals = () => site.proxy.requests.filter((seen) => seen.write && isLease(seen)).length;
        await context.expect.poll(renewals).toBeGreaterThan(1);
        context.expect(await writesOf(plane, account, site.namespace)).toEqual([]);
        delay.remove();
        for (const forward of late) forward();
        await site.converged();
      },
    );

    test.concurrent(
      'with --selector has its own lease and its own resources, and can be handed one',
      async (context) => {
        const site = await openSite(plane, context);
        const one = await site.start(['--leader-elect', '--selector=shard=one']);
        const two = await site.start(['--leader-elect', '--selector=shard=two'], {
          kubeconfig: await plane.kubeconfigFor(second),
        });
        for (const shard of ['one', 'two']) await site.create(shard, {}, { shard });
        await site.converged();
        context.expect(leading(one).lease).not.toBe(leading(two).lease);
        const touched = async (who: Account) =>
          new Set(
            (await writesOf(plane, who, site.namespace)).flatMap(({ name }) => name?.slice(0, 3) ?? []),
          );
        context
          .expect([await touched(account), await touched(second)])
          .toEqual([new Set(['one']), new Set(['two'])]);

        await one.settled();
        const before = (await writesOf(plane, account, site.namespace)).length;
        const moved = { metadata: { labels: { shard: 'two' } }, spec: { text: 'moved', parts: ['c'] } };
        await plane.request('PATCH', site.path('widgets', 'one'), moved);
        await site.converged();
        await one.settled();
        context.expect(await writesOf(plane, account, site.namespace)).toHaveLength(before);
      },
    );
  });
}
