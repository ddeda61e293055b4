// The two ways in which the kit writes an object. Each writes a batch, and gives for each object why not, if not.
import {
  access,
  defineController,
  defineKind,
  defineOperator,
  Secret,
  z,
  type Kind,
} from 'cdk8s-operator-kit';
import { apply } from 'cdk8s-operator-kit/apply';
import type { Client } from 'cdk8s-operator-kit/client';
import { Manifest } from 'cdk8s-operator-kit/constructs';
import { installOperator, startOperator, until } from '../../support/operator.js';
import type { TestPlane } from '../../support/plane.js';
import { rule } from './kinds.js';

export type Route = (objects: readonly any[]) => Promise<(string | undefined)[]>;

export function byApply(client: Client): Route {
  return async (objects) => {
    const results: any[] = await apply(client, objects).catch(
      (error) => error.results ?? Promise.reject(error),
    );
    return objects.map(
      ({ metadata }) =>
        results.find(({ name, action }) => name === metadata.name && action === 'failed')?.message,
    );
  };
}

/** Each has one child, and is named after it. */
const Holder = defineKind({
  group: 'test.opkit.dev',
  version: 'v1',
  kind: 'Holder',
  scope: 'Cluster',
  spec: z.object({ child: z.string() }),
  status: z.object({}),
});

export async function byController(plane: TestPlane, client: Client, owns: Kind[]) {
  const controller = defineController(Holder, {
    owns,
    uses: { secrets: access(Secret, 'read') },
    grants: [rule],
    // To bind a role that does not exist, and to aggregate.
    rules: [
      {
        apiGroups: ['rbac.authorization.k8s.io'],
        resources: ['roles', 'clusterroles'],
        verbs: ['bind', 'escalate'],
      },
    ],
    render(scope, { spec }) {
      const child = JSON.parse(spec.child);
      new Manifest(
        scope,
        'child',
        owns.find(({ kind }) => kind === child.kind)!,
        child,
      );
    },
  });
  const operator = defineOperator({ name: 'holders', controllers: [controller] });
  const { settled } = await startOperator(plane, operator, await installOperator(plane, operator), {
    args: ['--log-level=error'],
  });
  const holders = client.resource(Holder);

  const applyHolder = (child: any, metadata: object) =>
    holders.apply({
      metadata: { name: child.metadata.name, ...metadata },
      spec: { child: JSON.stringify(child) },
    });
  /** Until the route next writes this child. */
  async function pause(child: any) {
    await applyHolder(child, { annotations: { 'opkit.dev/paused': 'true' } });
    await until(async () =>
      (await holders.get(child.metadata.name)).status?.conditions?.some(({ type }) => type === 'Paused'),
    );
  }

  const route: Route = async (objects) => {
    const readyOf = (holder: any) =>
      holder.status?.observedGeneration === holder.metadata.generation &&
      holder.status.conditions.find(({ type }: any) => type === 'Ready');
    const batch = crypto.randomUUID();
    await Promise.all(objects.map((child) => applyHolder(child, { labels: { batch } })));
    let written: any[] = [];
    await until(
      async () => (written = await holders.list({ labelSelector: `batch=${batch}` })).every(readyOf),
      150_000,
    );
    return objects.map(({ metadata }) => {
      const { reason, message } = readyOf(written.find((each) => each.metadata.name === metadata.name));
      return /^(Reconciled|Progressing)$/.test(reason) ? undefined : `${reason}: ${message}`;
    });
  };
  return { route, pause, settled };
}
