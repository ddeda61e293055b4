// Takes objects from one form to another on a real API server, and compares each with one that is created so.
import { ServiceAccount, type Kind } from 'cdk8s-operator-kit';
import { connect, isApiError, retryOnConflict } from 'cdk8s-operator-kit/client';
import { afterAll } from 'vitest';
import { eckCrds } from '../../support/foreign-crds.js';
import { until } from '../../support/operator.js';
import type { TestPlane } from '../../support/plane.js';
import { difference } from './difference.js';
import { schemaIn, type Change, type HandEdit } from './forms.js';
import { bases, unique, widgetCrd } from './kinds.js';
import { byApply, byController, type Route } from './routes.js';
import { goController, injector } from './writers.js';

export interface Trial extends Pick<Change, 'from' | 'to'> {
  readonly route: 'controller' | 'apply';
  /** Who else writes the object, between the two forms. */
  readonly beside?: 'go' | 'injector';
  /** Made to a controller's child between the two forms, while no pass can undo it. */
  readonly edit?: HandEdit;
  readonly recreate?: boolean;
}

export interface Outcome {
  readonly trial: Trial;
  /** `invalid` if the server would not create one of the forms. */
  readonly verdict: 'agrees' | 'refused' | 'invalid' | 'breach';
  readonly detail?: string;
  readonly stored?: any;
}

/** Whether a refusal names what is in the way and how to go on. */
function isHelpful(refusal: string, { recreate, route, beside }: Trial) {
  if (/is owned by .*--force-conflicts/.test(refusal)) return route === 'apply' && !!beside;
  if (/status\.storedVersions/.test(refusal)) return true;
  if (/\bspec cannot be changed/.test(refusal)) return false;
  return (
    / cannot be changed, and recreating/.test(refusal) || (!recreate && / cannot be changed; /.test(refusal))
  );
}

/** Forms that pass a dry run: a role that grants more than the operator has, a CRD with another's names, a nameless item. */
const unusable = /^InvalidChild: .* grants |names are not accepted|omits (all )?key field/;

function unlessRefused(error: unknown) {
  if (!isApiError(error, 'Invalid', 'BadRequest', 'Forbidden')) throw error;
  return undefined;
}

export function useTrials(plane: TestPlane) {
  let client: ReturnType<typeof connect>;
  let routes: Record<Trial['route'], Route>;
  let operator: Awaited<ReturnType<typeof byController>>;
  let count = 0;
  const schemas = new Map<Kind, any>();
  afterAll(() => client?.close());

  plane.beforeAll(async () => {
    client = connect({ kubeconfig: plane.kubeconfig });
    const eck = (await eckCrds('2.13.0')).filter((crd: any) => crd.spec.names.kind === 'Elasticsearch');
    await plane.installCrds(widgetCrd, ...eck);
    const documents = new Map<string, unknown>();
    for (const [kind] of bases) {
      const path = `/openapi/v3/${kind.group ? 'apis' : 'api'}/${kind.apiVersion}`;
      await until(async () => documents.has(path) || documents.set(path, await plane.request('GET', path)));
      schemas.set(kind, schemaIn(documents.get(path), kind));
      // One for each kind, as quotas and limits would judge the others.
      await plane.request('POST', '/api/v1/namespaces', { metadata: { name: kind.kind.toLowerCase() } });
    }
    for (const name of ['default', 'a', 'b'])
      await client.resource(ServiceAccount, 'pod').create({ metadata: { name } });
    operator = await byController(plane, client, [...schemas.keys()]);
    routes = { apply: byApply(client), controller: operator.route };
  });

  function objectsOf(kind: Kind, { from, to, recreate }: Trial) {
    const id = ++count;
    const metadata = {
      name: kind.kind === 'CustomResourceDefinition' ? `x${id}.example.com` : `x${id}`,
      namespace: kind.namespaced ? kind.kind.toLowerCase() : undefined,
      // An object with no labels may be given its template's, and a controller's child always has some.
      labels: { trial: 'yes' },
      annotations: {
        'opkit.dev/roll': 'false',
        'opkit.dev/ready': 'ignore',
        'opkit.dev/recreate': String(!!recreate),
      },
    };
    // The server allots from the upper parts of both ranges.
    const text = JSON.stringify(
      [from, to].map((form) => ({ apiVersion: kind.apiVersion, kind: kind.kind, ...form, metadata })),
    )
      .replaceAll(unique.name, `x${id}`)
      .replaceAll(unique.address, () => `127.96.0.${2 + (id % 250)}`)
      .replaceAll(`"${unique.port}"`, String(30001 + (id % 80)));
    return JSON.parse(text);
  }

  /** Runs trials of one kind and one route, each stage for all at once. */
  async function runBatch(kind: Kind, trials: readonly Trial[]): Promise<Outcome[]> {
    const resource = client.resource(kind, kind.kind.toLowerCase());
    const route = routes[trials[0]!.route];
    const asNew = (object: any) => resource.create(object, { dryRun: true }).catch(unlessRefused);
    const all = await Promise.all(
      trials.map(async (trial) => {
        const [from, to] = objectsOf(kind, trial);
        const other = (object: any) =>
          trial.beside === 'go' ? goController(object, schemas.get(kind)) : injector(object);
        const created = (await asNew(from)) && (await asNew(to));
        const shared = created && trial.beside && (await asNew(other(from))) && (await asNew(other(to)));
        return { trial, from, to, other, created, shared };
      }),
    );
    const valid = all.filter(({ trial, created, shared }) => created && (shared ?? !trial.beside));
    const invalid = all.filter((each) => !valid.includes(each));
    if (valid.length === 0) return invalid.map(({ trial }) => ({ trial, verdict: 'invalid' }));

    const first = await route(valid.map(({ from }) => from));
    const before = await Promise.all(
      valid.map(async ({ trial, from, other }, index) => {
        if (first[index]) return undefined;
        // A controller's Job has no TTL yet, so an edit would add one.
        if (trial.edit && trial.edit.path !== '/spec/ttlSecondsAfterFinished') {
          await operator.pause(from);
          const json = [{ op: 'replace', ...trial.edit } as const];
          await resource.patch(from.metadata.name, { json }, { fieldManager: 'hand' }).catch(unlessRefused);
        }
        if (!trial.beside) return undefined;
        // The server itself writes the status of a new CRD.
        return retryOnConflict(async () =>
          resource.update(other(await resource.get(from.metadata.name)), { fieldManager: trial.beside }),
        ).catch(unlessRefused);
      }),
    );
    const second = await route(valid.map(({ to }) => to));
    const outcomes = valid.map(async ({ trial, to, other, created, shared }, index): Promise<Outcome> => {
      if (unusable.test(first[index] ?? second[index] ?? '')) return { trial, verdict: 'invalid' };
      if (first[index]) return { trial, verdict: 'breach', detail: `not created: ${first[index]}` };
      const detail = second[index];
      if (detail) return { trial, verdict: isHelpful(detail, trial) ? 'refused' : 'breach', detail };
      const stored = await resource.get(to.metadata.name);
      // A Pod that has a node goes only when its kubelet says so, and there is none.
      if (stored.metadata.deletionTimestamp && kind.kind === 'Pod' && (stored as any).spec.nodeName)
        return { trial, verdict: 'invalid' };
      const isSameObject = stored.metadata.uid === before[index]?.metadata.uid;
      const lines = difference(
        trial.beside === 'go' ? other(stored) : stored,
        isSameObject ? shared! : created!,
        to,
      )
        // A controller's Job gets this once its end is on record.
        .filter(
          (line) => trial.route === 'apply' || !line.startsWith('.spec.ttlSecondsAfterFinished is undefined'),
        );
      return { trial, stored, verdict: lines.length > 0 ? 'breach' : 'agrees', detail: lines.join('\n') };
    });
    return [
      ...(await Promise.all(outcomes)),
      ...invalid.map(({ trial }): Outcome => ({ trial, verdict: 'invalid' })),
    ];
  }

  return {
    client: () => client,
    routes: () => routes,
    settled: () => operator.settled(),
    schemaOf: (kind: Kind) => schemas.get(kind),
    async run(kind: Kind, trials: readonly Trial[]): Promise<Outcome[]> {
      const outcomes: Outcome[] = [];
      for (const route of ['controller', 'apply']) {
        const queue = trials.filter((trial) => trial.route === route);
        while (queue.length > 0) outcomes.push(...(await runBatch(kind, queue.splice(0, 50))));
      }
      return outcomes;
    },
  };
}
