import { setTimeout as sleep } from 'node:timers/promises';
import {
  access,
  ConfigMap,
  defineController,
  defineKind,
  defineOperator,
  Secret,
  z,
} from 'cdk8s-operator-kit';
import { Manifest } from 'cdk8s-operator-kit/constructs';

export interface WidgetOptions {
  /** A test that removes CRDs takes a name of its own, and with it an API group. */
  name?: string;
  timeoutMs?: number;
  /** Runs first in each pass. */
  before?: (name: string) => unknown;
}

/**
 * An operator that makes every sort of write. A Widget has a ConfigMap for each part, a Secret, perhaps a Gadget,
 * and a receipt: an object with a generated name and no owner, which a stale cache would double or leave behind.
 */
export function widgets({ name = 'widgets', timeoutMs, before }: WidgetOptions = {}) {
  const version = { group: `${name}.example.com`, version: 'v1' };
  const Gadget = defineKind({ ...version, kind: 'Gadget', spec: z.object({ text: z.string() }) });
  const Widget = defineKind({
    ...version,
    kind: 'Widget',
    spec: z.object({
      text: z.string().max(100),
      parts: z.array(z.string()).default([]),
      gadget: z.boolean().optional(),
      /** Makes each pass take this long, write a new status, and ask for the next. */
      busyMs: z.int().optional(),
      /** Makes the first pass at this generation hold the thread for this long. */
      blockMs: z.int().optional(),
      /** Makes each pass log this many lines of 1 KB. */
      logLines: z.int().optional(),
    }),
    status: z.object({ text: z.string().optional(), passes: z.int().optional() }),
  });

  const controller = defineController(Widget, {
    timeoutMs,
    owns: [ConfigMap, Secret, Gadget],
    uses: { receipts: access(ConfigMap, 'read', 'create', 'delete').matching('receipt') },
    async render(scope, { metadata: { name, uid, generation }, spec, status }, { receipts }, pass) {
      await before?.(name);
      if (spec.blockMs && status?.observedGeneration !== generation) {
        pass.log.debug('Blocking');
        Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, spec.blockMs);
      }
      for (let line = 0; line < (spec.logLines ?? 0); line++) pass.log.info('x'.repeat(1000));
      if (spec.busyMs) {
        pass.log.debug('Busy');
        await sleep(spec.busyMs);
        pass.requeueAfter(0);
      }
      if (receipts.list({ labelSelector: `receipt=${uid}` }).length === 0) {
        await receipts.create({ metadata: { generateName: `${name}-receipt-`, labels: { receipt: uid } } });
        pass.event('Normal', 'Received', 'It has a receipt');
      }
      const { text } = spec;
      for (const part of spec.parts)
        new Manifest(scope, part, ConfigMap, { metadata: { name: `${name}-${part}` }, data: { text } });
      new Manifest(scope, 'secret', Secret, { metadata: { name }, stringData: { text } });
      if (spec.gadget) new Manifest(scope, 'gadget', Gadget, { metadata: { name }, spec: { text } });
      return { text, passes: spec.busyMs && (status?.passes ?? 0) + 1 };
    },
    async finalize({ metadata }, { receipts }) {
      for (const receipt of receipts.list({ labelSelector: `receipt=${metadata.uid}` }))
        await receipts.delete(receipt);
    },
  });
  return { Widget, Gadget, operator: defineOperator({ name, controllers: [controller], kinds: [Gadget] }) };
}
