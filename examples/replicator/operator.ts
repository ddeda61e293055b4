// Copies a Secret to other namespaces, keeps the copies in step, and removes them. Both sides must agree:
//
//   kubectl -n certs annotate secret tls replicator.example.com/to=shop,blog
//   kubectl annotate namespace shop replicator.example.com/accept-from=certs
//
// Without the second, whoever may write a Secret in one namespace could plant one in any other.
import {
  access,
  defineController,
  defineOperator,
  Namespace,
  Secret,
  TerminalError,
  waiting,
  type Frozen,
  type Stored,
} from 'cdk8s-operator-kit';

const toKey = 'replicator.example.com/to';
const acceptKey = 'replicator.example.com/accept-from';
/** The label on a copy. Its value is the namespace of the original, which has the same name. */
const fromKey = 'replicator.example.com/from';

type Original = Frozen<Stored<typeof Secret>>;
type Listed = Pick<Original, 'metadata'>;

const namesIn = (list = ''): string[] => [...new Set(list.split(/[\s,]+/).filter(Boolean))];

const isCopy = ({ metadata }: Listed, of: Original): boolean =>
  metadata.name === of.metadata.name &&
  metadata.namespace !== of.metadata.namespace &&
  metadata.labels?.[fromKey] === of.metadata.namespace;

const controller = defineController(Secret, {
  // No other Secret is read, or gets the finalizer.
  only: ({ annotations }) => toKey in annotations,
  uses: {
    secrets: access(Secret, 'read', 'create', 'patch', 'delete'),
    namespaces: access(Namespace, 'read'),
  },

  async reconcile(self, { secrets, namespaces }) {
    const { type, data } = self;
    const { name, namespace: home = '', annotations } = self.metadata;
    if (type === 'kubernetes.io/service-account-token')
      throw new TerminalError('NotCopied', "A ServiceAccount's token is valid only in its own namespace");

    // A list has no data, and sends no request. Any change to what it gives brings another pass.
    const namesakes = secrets.list({
      allNamespaces: true,
      where: ({ metadata }) => metadata.name === name && metadata.namespace !== home,
    });
    const problems: string[] = [];
    const targets = namesIn(annotations?.[toKey]).filter((namespace) => {
      const target = namespaces.get(namespace)?.metadata;
      const there = namesakes.find((each) => each.metadata.namespace === namespace);
      if (!target || target.deletionTimestamp || !namesIn(target.annotations?.[acceptKey]).includes(home))
        problems.push(`Namespace ${namespace} does not list ${home} in its annotation ${acceptKey}`);
      else if (namespace === home || (there && !isCopy(there, self)))
        problems.push(`Secret ${namespace}/${name} is not a copy of this one`);
      else return true;
      return false;
    });

    async function copyTo(namespace: string): Promise<unknown> {
      const copy = await secrets.get(name, namespace);
      // Each write is refused if the Secret has changed since this read.
      if (copy && !isCopy(copy, self)) return;
      if (copy && copy.type === type && !copy.immutable)
        return secrets.edit(copy, (draft) => (draft.data = data));
      if (copy) await secrets.delete(copy);
      // Labels and annotations stay behind: they would tell other controllers to act on the copy.
      return secrets.create({ metadata: { name, namespace, labels: { [fromKey]: home } }, type, data });
    }

    const unwanted = namesakes.filter(
      (each) => isCopy(each, self) && !targets.includes(each.metadata.namespace ?? ''),
    );
    // A quota in one namespace must not hold up the others.
    const results = await Promise.allSettled([
      ...unwanted.map((each) => secrets.delete(each)),
      ...targets.map(copyTo),
    ]);
    for (const result of results) if (result.status === 'rejected') throw result.reason;
    return problems.length > 0 ? waiting('NotCopied', problems.join('. ')) : undefined;
  },

  // It runs when the Secret is deleted, and when it loses the annotation.
  async finalize(self, { secrets }) {
    const copies = secrets.list({ allNamespaces: true, where: (each) => isCopy(each, self) });
    await Promise.all(copies.map((copy) => secrets.delete(copy)));
  },
});

export const operator = defineOperator({ name: 'replicator', controllers: [controller] });
