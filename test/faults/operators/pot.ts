import {
  access,
  ConfigMap,
  defineConnection,
  defineController,
  defineKind,
  defineOperator,
  PersistentVolumeClaim,
  z,
  type ConnectionContext,
} from 'cdk8s-operator-kit';
import { Manifest } from 'cdk8s-operator-kit/constructs';

const version = { group: 'pots.example.com', version: 'v1' };
const text = z.string().optional();
export const Pot = defineKind({
  ...version,
  kind: 'Pot',
  spec: z.object({ text, volume: text }),
  status: z.object({ text, mark: text }),
});
export const Shelf = defineKind({
  ...version,
  kind: 'Shelf',
  plural: 'shelves',
  scope: 'Cluster',
  spec: z.object({ text }),
  status: z.object({ text }),
});

/**
 * An operator that shows it if a move is taken for anything else. A Pot's lid is pruned if its body looks missing,
 * its receipt is doubled by a stale cache, and its body holds a copy of its labels. `before` runs first in each pass,
 * and `onLeading` gets the `enqueue` of the leader's connection.
 */
export function pots(
  before?: (name: string) => unknown,
  onLeading?: (enqueue: ConnectionContext['enqueue']) => void,
) {
  const pot = defineController(Pot, {
    owns: [ConfigMap, PersistentVolumeClaim],
    uses: { receipts: access(ConfigMap, 'read', 'create', 'delete').matching('receipt') },
    async render(scope, { metadata: { name, uid, labels }, spec }, { receipts }, pass) {
      await before?.(name);
      if (receipts.list({ labelSelector: `receipt=${uid}` }).length === 0)
        await receipts.create({ metadata: { generateName: `${name}-receipt-`, labels: { receipt: uid } } });
      const data = { text: spec.text ?? '', labels: JSON.stringify(labels ?? {}) };
      new Manifest(scope, 'body', ConfigMap, { metadata: { name }, data });
      if (pass.child(ConfigMap, name))
        new Manifest(scope, 'lid', ConfigMap, { metadata: { name: `${name}-lid` } });
      else pass.requeueAfter(0);
      const volume = spec.volume ?? name;
      new Manifest(scope, 'volume', PersistentVolumeClaim, {
        metadata: { name: volume, annotations: { 'opkit.dev/ready': 'ignore' } },
        spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } },
      });
      return { text: spec.text, mark: pass.child(PersistentVolumeClaim, volume)?.metadata.labels?.mark };
    },
    async finalize({ metadata }, { receipts }) {
      for (const receipt of receipts.list({ labelSelector: `receipt=${metadata.uid}` }))
        await receipts.delete(receipt);
    },
  });
  const news = defineConnection({
    open: ({ whileLeading, enqueue }) => whileLeading(() => onLeading?.(enqueue)),
  });
  const shelf = defineController(Shelf, { uses: { news }, reconcile: ({ spec }) => ({ text: spec.text }) });
  return defineOperator({ name: 'pots', controllers: [pot, shelf] });
}
