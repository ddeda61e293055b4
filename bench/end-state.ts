// A contender's figures count only if it left the cluster as all the others do.
import { isDeepStrictEqual } from 'node:util';
import {
  ConfigMap,
  Deployment,
  Service,
  type Client,
  type Kind,
  type Stored,
} from 'cdk8s-operator-kit/client';
import { App } from './kit/operators/operator.js';
import { namespaces } from './site.js';
import { childrenOf, endpointOf, type AppLike, type Children } from './workload.js';

const kinds: Record<keyof Children, Kind> = {
  configMap: ConfigMap,
  service: Service,
  deployment: Deployment,
};
const blank: AppLike = {
  metadata: { name: 'the-name' },
  spec: { image: 'the-image:1', replicas: 1, message: 'the-message' },
};

/** What is compared: all but the server's bookkeeping, and the labels and annotations that the kit keeps for itself. */
function essence({ metadata, data, spec }: Stored<Kind> & { data?: unknown; spec?: unknown }): string {
  const { name, labels, annotations, finalizers } = metadata;
  return JSON.stringify(
    { name, labels, annotations, finalizers, data, spec },
    (key, value: object | undefined) => {
      if (key.startsWith('opkit.dev/')) return undefined;
      const isOnlyOurs =
        key === 'annotations' && Object.keys(value ?? {}).every((each) => each.startsWith('opkit.dev/'));
      return isOnlyOurs ? undefined : value;
    },
  );
}

function compare(what: string, found: unknown, wanted: unknown): void {
  if (isDeepStrictEqual(found, wanted)) return;
  throw new Error(
    `wrong end state: ${what} is\n${JSON.stringify(found)}\nand should be\n${JSON.stringify(wanted)}`,
  );
}

/** Throws unless there are `count` Apps, each with just its status and its three children. */
export async function checkEndState(client: Client, count: number, upgraded = false): Promise<void> {
  const apps = new Map<string, Stored<typeof App>>();
  for (const app of await client.resource(App).list({ allNamespaces: true })) {
    const { name, namespace, generation } = app.metadata;
    apps.set(`${namespace}/${name}`, app);
    const { conditions = [], endpoint, observedGeneration } = app.status ?? {};
    compare(
      `the status of ${namespace}/${name}`,
      [
        { endpoint, observedGeneration },
        ...conditions.map((each) => [each.type, each.status, each.reason, each.observedGeneration]),
      ],
      // Nobody has rolled out the Deployments' latest spec.
      [
        { endpoint: endpointOf(app), observedGeneration: generation },
        ['Ready', 'False', 'Progressing', generation],
      ],
    );
  }
  compare('the number of Apps', apps.size, count);

  for (const [field, kind] of Object.entries(kinds)) {
    // A dry run shows a right child with the server's defaults in it.
    const model = essence(
      await client
        .resource(kind, 'default')
        .create(childrenOf(blank, upgraded)[field as keyof Children], { dryRun: true }),
    );
    let found = 0;
    for (const namespace of namespaces) {
      for (const child of await client.resource(kind, namespace).list()) {
        const what = `${kind.kind} ${namespace}/${child.metadata.name}`;
        const app = apps.get(`${namespace}/${child.metadata.name}`);
        if (!app) throw new Error(`wrong end state: ${what} has no App`);
        const { name, uid } = app.metadata;
        const wanted = model
          .replaceAll(blank.metadata.name, name)
          .replaceAll(blank.spec.image, app.spec.image)
          .replaceAll(blank.spec.message, app.spec.message);
        compare(what, JSON.parse(essence(child)), JSON.parse(wanted));
        compare(`the owner of ${what}`, child.metadata.ownerReferences, [
          {
            apiVersion: App.apiVersion,
            kind: App.kind,
            name,
            uid,
            controller: true,
            blockOwnerDeletion: true,
          },
        ]);
        found++;
      }
    }
    compare(`the number of ${kind.plural}`, found, count);
  }
}
