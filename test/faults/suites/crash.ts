import { test } from 'vitest';
import { openSite, widgetsIn } from '../site.js';
import type { TestPlane } from '../../support/plane.js';

export function crashTests(plane: TestPlane) {
  type Widgets = ReturnType<typeof widgetsIn>;

  /** What the operator is in the middle of, and how many writes that takes. */
  const phases = {
    // The finalizer, the receipt, three children and the status.
    create: { writes: 6, begin: (at: Widgets) => at.create('widget') },
    // Three children, a prune and the status.
    edit: { writes: 5, begin: (at: Widgets) => at.edit('widget', { text: 'second', parts: ['b', 'c'] }) },
    // The receipt and the finalizer.
    delete: { writes: 2, begin: (at: Widgets) => at.remove('widget') },
  };

  /** What happens while no operator runs. */
  const sequels = {
    nothing: () => undefined,
    reverted: (at: Widgets) => at.edit('widget', { text: 'first', parts: ['a', 'b'] }),
    edited: (at: Widgets) => at.edit('widget', { text: 'third', parts: ['d'] }),
    deleted: (at: Widgets) => at.remove('widget'),
  };

  // One process is brought to every point between two writes at once, in a namespace for each, and then killed.
  test('kill -9 after any write leaves no duplicate and no orphan', async (context) => {
    const { expect } = context;
    const site = await openSite(plane, context);
    const cases = [];
    for (const [name, phase] of Object.entries(phases)) {
      for (let cut = 1; cut <= phase.writes; cut++) {
        for (const [then, sequel] of Object.entries(sequels)) {
          if (name === 'delete' && then !== 'nothing') continue;
          if (name === 'create' && then === 'reverted') continue;
          const at = widgetsIn(plane, await plane.namespace(`${name}-${cut}-${then}`));
          cases.push({ at, phase, cut, sequel, sent: 0, landed: false });
          if (name !== 'create') await at.create('widget');
        }
      }
    }
    const all = cases;
    const converged = async () => {
      for (const { at } of all)
        await expect.poll(at.problems, { interval: 500, message: at.namespace }).toEqual([]);
    };
    const spawn = () => site.spawn(['--concurrency=100'], { everywhere: true });
    const victim = await spawn();
    await converged();

    for (const each of all) {
      site.proxy.inject(
        ({ write, path }) => write && path.includes(`/${each.at.namespace}/`) && !path.includes('/events'),
        async (exchange) => {
          if (++each.sent < each.cut) exchange.forward();
          else if (each.sent === each.cut) each.landed = (await exchange.swallow()).code < 300;
        },
      );
      await each.phase.begin(each.at);
    }
    await expect.poll(() => all.filter(({ landed }) => !landed).map(({ at }) => at.namespace)).toEqual([]);
    // Only the last write ends a phase, which shows that no point was left out.
    const unfinished = (await Promise.all(all.map(({ at }) => at.list('widgets')))).map(
      ([widget]) => !!widget && widget.status?.observedGeneration !== widget.metadata.generation,
    );
    expect(unfinished).toEqual(all.map(({ cut, phase }) => cut < phase.writes));

    await victim.kill('SIGKILL');
    site.proxy.heal();
    for (const { at, sequel } of all) await sequel(at);
    await spawn();
    await converged();
    // Once more, for what a late pass has doubled.
    await converged();
  });
}
