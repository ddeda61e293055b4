import { randomUUID } from 'node:crypto';
import { App } from 'cdk8s';
import type { SubjectAccessReview } from 'kubernetes-types/authorization/v1.js';
import { OperatorChart } from '../constructs/operator/chart.js';
import { connect, type Client } from '../src/client/client.js';
import { objectPath } from '../src/client/paths.js';
import { allow, quickApply, type Api } from '../src/control-plane/fixtures.js';
import type { ControlPlane, ServiceAccountName } from '../src/control-plane/types.js';
import { until } from '../src/control-plane/until.js';
import { routeWebhooks } from '../src/control-plane/webhook-route.js';
import type { Log } from '../src/controller/define.js';
import type { Operator } from '../src/controller/operator.js';
import { rightsOf } from '../src/controller/rbac.js';
import { asFlags, configured } from '../src/controller/settings.js';
import { planWebhooks } from '../src/controller/webhook-plan.js';
import { isCrd } from '../src/kube/groups.js';
import type { KubeObject } from '../src/kube/kind.js';
import { serveWebhooks } from '../src/runtime/webhooks/serve.js';
import { messageOf } from '../src/util/errors.js';

/** An operator's CRDs and RBAC in a control plane, and its webhooks at work. Its controllers do not run. */
export interface Installation {
  /** With the token of the operator's ServiceAccount. */
  readonly kubeconfig: string;
  /** The administrator's. */
  readonly client: Client;
  /** Stops the webhooks, and removes their configurations. */
  close(): Promise<void>;
}

/** Two of one operator on a control plane would each act on the other's resources. */
const inUse = new Set<string>();

export async function install(
  plane: ControlPlane,
  declared: Operator,
  log: Log,
  settings?: object,
): Promise<Installation> {
  const source = { given: asFlags(declared, settings), env: process.env };
  const operator = { ...declared, webhooks: declared.webhooks.map((each) => configured(each, source)) };
  if (!plane.kubeconfig) throw new Error('The control plane has not started; use it inside a test or a hook');
  const key = `${plane.kubeconfig} ${operator.name}`;
  if (inUse.has(key)) {
    throw new Error(`Operator ${operator.name} already runs on this control plane; await its stop() first`);
  }
  inUse.add(key);
  const undo: (() => unknown)[] = [() => inUse.delete(key)];
  const close = async (): Promise<void> => {
    const failures: unknown[] = [];
    for (const step of undo.splice(0).reverse()) {
      await Promise.resolve()
        .then(step)
        .catch((error: unknown) => failures.push(error));
    }
    if (failures.length > 0) throw failures[0];
  };
  try {
    const chart = new OperatorChart(new App(), 'operator', { operator, image: 'unused' });
    const account = { namespace: chart.names.namespace, name: chart.names.manager };
    const client = connect({ kubeconfig: plane.kubeconfig, fieldManager: 'opkit-test' });
    undo.push(() => client.close());
    const route = await routeWebhooks(plane);
    undo.push(route.release);
    const { signal } = new AbortController();
    const served = { ...route, operator, client, log, signal, name: operator.name, observe: () => undefined };
    const webhooks = await serveWebhooks(served);
    undo.push(() => webhooks.close());
    await until('the webhook server', () => !webhooks.problem());

    const objects = chart.toJson() as (KubeObject & { webhooks?: object[] })[];
    const sentinels = planWebhooks(operator, operator.name).callers.flatMap(({ kind, name }) => {
      const hooks = objects.find((object) => object.kind === kind.kind)?.webhooks;
      if (!hooks) return [];
      const sentinel = new WebhookProbe(plane);
      hooks.push(sentinel.webhook);
      undo.push(async () => {
        await plane.request('DELETE', objectPath(kind, undefined, name)).catch(allow(404));
        await sentinel.until(false);
      });
      return [sentinel];
    });
    const pointed = objects.map(route.point);
    await plane.installCrds(...pointed.filter(isCrd));
    // No Pod runs it, and its Deployment would say that it is down.
    const input = pointed.filter((object) => !isCrd(object) && object.kind !== 'Deployment');
    await plane.kubectl([...quickApply, '--force-conflicts', '-f', '-'], { input });
    for (const sentinel of sentinels) await sentinel.until(true);
    await awaitRights(plane, operator, account);
    return { kubeconfig: await plane.kubeconfigFor(account), client, close };
  } catch (error) {
    await close().catch(() => undefined);
    throw error;
  }
}

/** The authorizer works from a cache, so a right holds only a moment after it is granted. */
async function awaitRights(plane: Api, operator: Operator, account: ServiceAccountName): Promise<void> {
  const user = `system:serviceaccount:${account.namespace}:${account.name}`;
  const path = '/apis/authorization.k8s.io/v1/subjectaccessreviews';
  const asked = operator.controllers.flatMap(rightsOf).flatMap(({ group, resource: full, verbs, names }) => {
    const [resource, subresource] = full.split('/');
    return verbs.map((verb) => ({ group, resource, subresource, verb, name: names?.[0] }));
  });
  for (const resourceAttributes of new Map(asked.map((each) => [JSON.stringify(each), each])).values()) {
    await until(`${user} to get its rights`, async () => {
      const spec = { user, resourceAttributes };
      return (await plane.request<SubjectAccessReview>('POST', path, { spec })).status?.allowed;
    });
  }
}

/**
 * The API server takes up a webhook configuration a moment after it is stored, and does not say when. This
 * extra entry fails one dry run that nothing else sends, and so shows whether its configuration is in force.
 */
class WebhookProbe {
  private readonly labels = { 'opkit.dev/sentinel': randomUUID() };
  readonly webhook = {
    name: 'sentinel.opkit.dev',
    admissionReviewVersions: ['v1'],
    sideEffects: 'None',
    failurePolicy: 'Fail',
    clientConfig: { service: { path: '/sentinel' } },
    objectSelector: { matchLabels: this.labels },
    rules: [{ apiGroups: [''], apiVersions: ['v1'], operations: ['CREATE'], resources: ['configmaps'] }],
  };

  constructor(private readonly plane: Api) {}

  async until(inForce: boolean): Promise<void> {
    const probe = { metadata: { name: 'opkit-sentinel', labels: this.labels } };
    await until(`the webhooks to be ${inForce ? 'called' : 'dropped'}`, async () => {
      const failure = await this.plane
        .request('POST', '/api/v1/namespaces/kube-system/configmaps?dryRun=All', probe)
        .then(() => '', messageOf);
      return failure.includes(this.webhook.name) === inForce;
    });
  }
}
