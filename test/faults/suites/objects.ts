import { describe, test, type TestContext } from 'vitest';
import { installOperator, writesOf } from '../../support/operator.js';
import { widgets } from '../operators/widget.js';
import { account, logged, openSite, readyOf, widgetsIn, type Fixture } from '../site.js';
import type { TestPlane } from '../../support/plane.js';

export function objectTests(plane: TestPlane) {
  // The tests that change CRDs have a group each.
  const late = widgets({ name: 'late' });
  const removed = widgets({ name: 'removed' });
  const unseen = widgets({ name: 'unseen' });
  const loose = widgets({ name: 'loose' });
  plane.beforeAll(async () => {
    for (const { operator } of [late, removed, unseen, loose]) await installOperator(plane, operator);
    if (plane.binaries.controllerManager) await plane.restartControllerManager();
  });

  async function removeCrd({ expect }: TestContext, kind: Fixture['Widget' | 'Gadget']) {
    const path = `/apis/apiextensions.k8s.io/v1/customresourcedefinitions/${kind.crd().metadata.name}`;
    await plane.request('DELETE', path);
    await expect.poll(() => plane.request('GET', path).catch(({ code }) => code)).toBe(404);
  }

  describe.concurrent('a CRD', () => {
    test('that is missing at start is waited for, be it the resource’s or a child’s', async (context) => {
      const { expect } = context;
      const site = await openSite(plane, context, late);
      for (const kind of [late.Widget, late.Gadget]) await removeCrd(context, kind);
      const operator = await site.start();
      await expect
        .poll(() =>
          logged(operator, 'The kind is not installed; waiting for its CRD')
            .map((line) => line.resource)
            .sort(),
        )
        .toEqual(['gadgets.late.example.com', 'widgets.late.example.com']);
      await expect.poll(() => operator.probe('/readyz')).toBe('200 ok');

      await plane.installCrds(late.Widget.crd());
      await site.create('plain');
      await site.converged();
      await site.create('needy', { gadget: true });
      await expect.poll(async () => readyOf(await site.get('needy'))?.reason).toBe('KindMissing');
      await plane.installCrds(late.Gadget.crd());
      await site.converged();
      expect(await site.list('gadgets')).toHaveLength(1);
    });

    test('that is removed and restored takes its objects along, and work goes on', async (context) => {
      const { expect } = context;
      const site = await openSite(plane, context, removed);
      await site.create('one', { gadget: true });
      await site.start();
      await site.converged();

      await removeCrd(context, removed.Gadget);
      await expect.poll(async () => readyOf(await site.get('one'))?.reason).toBe('KindMissing');
      await plane.installCrds(removed.Gadget.crd());
      await site.converged();
      expect(await site.list('gadgets')).toHaveLength(1);

      // It can go only once the operator has lifted its finalizers.
      await removeCrd(context, removed.Widget);
      await plane.installCrds(removed.Widget.crd());
      await site.create('two');
      await site.converged();
    });

    test('that is removed and restored while the operator is cut off', async (context) => {
      const site = await openSite(plane, context, unseen);
      await site.create('one', { gadget: true });
      await site.start();
      await site.converged();
      site.proxy.disconnect();
      await removeCrd(context, unseen.Gadget);
      await plane.installCrds(unseen.Gadget.crd());
      site.proxy.heal();
      await context.expect.poll(() => site.list('gadgets')).toHaveLength(1);
      await site.converged();
    });
  });

  describe.concurrent('a handler', () => {
    test.for([
      ['an Error', new Error('out of order'), 'out of order'],
      ['a string', 'out of order', 'out of order'],
      ['undefined', undefined, 'undefined'],
      ['an object with no prototype', Object.create(null), 'no message'],
    ])(
      'that throws %s is reported and retried, and holds up no other',
      async ([, thrown, message], context) => {
        let broken = true;
        const before = (name: string) => broken && name === 'bad' && Promise.reject(thrown);
        const site = await openSite(plane, context, widgets({ before }));
        for (const name of ['bad', 'good']) await site.create(name);
        await site.start(['--concurrency=1']);
        const states = async () => (await site.list('widgets')).map(readyOf);
        await context.expect
          .poll(states)
          .toMatchObject([
            { status: 'False', reason: 'ReconcileError', message: context.expect.stringContaining(message) },
            { status: 'True' },
          ]);
        broken = false;
        await site.converged();
      },
    );

    test('that hangs holds up no other, writes nothing when it wakes, and is then retried', async (context) => {
      const sleepers: (() => void)[] = [];
      let broken = true;
      const before = (name: string) =>
        broken && name === 'bad' && new Promise<void>((resolve) => sleepers.push(resolve));
      const site = await openSite(plane, context, widgets({ before, timeoutMs: 3000 }));
      for (const name of ['bad', 'good']) await site.create(name);
      const operator = await site.start(['--concurrency=1']);
      await context.expect
        .poll(async () => (await site.list('widgets')).map(readyOf))
        .toMatchObject([
          {
            reason: 'ReconcileError',
            message: context.expect.stringContaining('The pass took longer than 3 s'),
          },
          { status: 'True' },
        ]);
      broken = false;
      await site.edit('bad', { text: 'second', parts: ['c'] });
      // One watch tells of both edits, in order. Without this the retry could come before the first is known.
      await site.edit('good', { text: 'second' });
      await context.expect
        .poll(async () => (await site.list('widgets'))[1].status.observedGeneration)
        .toBe(2);
      for (const wake of sleepers) wake();
      await site.converged();
      await operator.settled();
      // These are the parts of the spec that it fell asleep with.
      const written = (await writesOf(plane, account, site.namespace)).map(({ name }) => name);
      context.expect(written.filter((name) => /^bad-[abc]$/.test(name ?? ''))).toEqual(['bad-c']);
    });
  });

  describe.concurrent('a resource that was stored under a looser schema', () => {
    const specs = {
      missing: {},
      number: { text: 7 },
      long: { text: 'x'.repeat(101) },
      list: { text: 'a', parts: 'b' },
    };
    const statuses = {
      word: { conditions: 'fine' },
      holes: { conditions: [null, 7, { type: 'Other' }] },
      field: { text: 7, observedGeneration: 'one' },
      time: { conditions: [{ type: 'Ready', status: 'True', lastTransitionTime: 'noon' }] },
    };

    test('is refused by name if its spec is malformed, mended if its status is, and holds up no other', async (context) => {
      const { expect } = context;
      const site = await openSite(plane, context, loose);
      const bad = widgetsIn(plane, await plane.namespace(), loose);
      const lax = structuredClone(loose.Widget.crd()) as any;
      lax.spec.versions[0].schema.openAPIV3Schema = {
        type: 'object',
        'x-kubernetes-preserve-unknown-fields': true,
      };
      delete lax.spec.versions[0].additionalPrinterColumns;
      await plane.installCrds(lax);
      for (const [name, spec] of Object.entries(specs))
        await expect.poll(() => bad.create(name, { text: undefined, ...spec })).toBeDefined();
      for (const [name, status] of Object.entries(statuses)) {
        await site.create(name);
        await plane.request('PATCH', `${site.path('widgets', name)}/status`, { status });
      }
      await site.create('good');
      await plane.installCrds(loose.Widget.crd());
      const probe = { ...(await site.get('good')), metadata: { name: 'probe' }, spec: {} };
      await expect
        .poll(() =>
          plane.request('POST', `${site.path('widgets')}?dryRun=All`, probe).catch(({ code }) => code),
        )
        .toBe(422);

      const operator = await site.start([`--namespace=${bad.namespace}`]);
      await site.converged();
      await expect
        .poll(async () => (await bad.list('widgets')).map(readyOf))
        .toMatchObject(
          ['parts', 'text', 'text', 'text'].map((field) => ({
            reason: 'InvalidSpec',
            message: expect.stringContaining(`spec.${field}`),
          })),
        );
      await operator.settled();
      expect(await bad.list('secrets')).toEqual([]);

      await bad.remove('long');
      for (const name of ['missing', 'number', 'list'])
        await bad.edit(name, { text: 'mended', parts: ['a'] });
      await expect.poll(bad.problems).toEqual([]);
    });
  });
}
