// OLM installs no webhook configuration from a bundle, and gives the ones that it makes no `matchConditions` and only
// the OperatorGroup's namespaces. So under OLM the operator keeps the configuration that checks writers' rights.
import { isDeepStrictEqual } from 'node:util';
import type { ValidatingWebhook } from 'kubernetes-types/admissionregistration/v1.js';
import type { Client } from '../../client/client.js';
import type { Informer } from '../../client/informer.js';
import type { Log } from '../../controller/define.js';
import { approvalWebhook, guardWebhooks } from '../../controller/guard-webhooks.js';
import type { Resource } from '../../controller/status.js';
import { approvedAnnotation } from '../../controller/webhook-guards.js';
import { webhookPort, type WebhookPlan } from '../../controller/webhook-plan.js';
import { demandsOf } from '../../kind/guards/demands.js';
import { describeRight } from '../../kind/guards/guards.js';
import { convert } from '../../kind/versions.js';
import { CustomResourceDefinition, ValidatingWebhookConfiguration } from '../../kube/built-in.js';
import { groupKindOf } from '../../kube/groups.js';
import { resourceName, type KubeObject, type Stored } from '../../kube/kind.js';
import type { Frozen } from '../../util/frozen.js';
import { wait } from '../../util/wait.js';

type Configuration = Frozen<Stored<typeof ValidatingWebhookConfiguration>>;

export interface OwnGuardsProps {
  readonly client: Client;
  readonly plan: WebhookPlan;
  /** In the client's namespace. */
  readonly service: string;
  /** The operator's own user. */
  readonly manager: string;
  readonly log: Log;
  readonly signal: AbortSignal;
}

/** API servers take up a configuration a moment after it is stored, and timestamps hold whole seconds. */
const takeUpMs = 2000;

export class OwnGuards {
  private readonly informer: Informer<typeof ValidatingWebhookConfiguration>;
  private current?: Configuration;

  constructor(private readonly props: OwnGuardsProps) {
    const { client, plan, log, signal } = props;
    // With this selector a right to the one name is enough to list and watch.
    const fieldSelector = `metadata.name=${plan.ownGuards}`;
    this.informer = client.informer(ValidatingWebhookConfiguration, { fieldSelector });
    const error = ({ message }: Error): void => log.warn(`Cannot watch ${plan.ownGuards}: ${message}`);
    signal.addEventListener('abort', this.informer.on({ error }));
  }

  /** Until then no pass may run. */
  get inForce(): boolean {
    return this.current !== undefined;
  }

  /** `certificate` is what this replica serves. OLM mounts no authority, and the API server trusts a leaf as well. */
  async sync(certificate: string): Promise<void> {
    const { client, plan, log, signal } = this.props;
    const configurations = client.resource(ValidatingWebhookConfiguration);
    const webhooks = this.webhooks(certificate);
    const stored =
      (this.inForce ? this.informer.lister.get(plan.ownGuards) : undefined) ??
      (await configurations.find(plan.ownGuards, { signal }));
    // Installations in several namespaces share it. The last to start has it, and the others do not fight for it.
    const isTaken = stored?.webhooks?.some(
      ({ clientConfig: { service } }) => service?.namespace !== client.namespace,
    );
    let now = stored;
    if (!now || !((this.inForce && isTaken) || webhooks.every((each) => isIn(stored, each)))) {
      const metadata = { name: plan.ownGuards, ownerReferences: await this.owners() };
      now = await configurations.apply({ metadata, webhooks }, { force: true, signal });
      log.info(`Applied ValidatingWebhookConfiguration ${plan.ownGuards}`);
    }
    const isNew = !stored || Date.now() - Date.parse(now.metadata.creationTimestamp ?? '') < takeUpMs;
    if (!this.inForce && isNew) await wait(takeUpMs, signal);
    this.current = now;
  }

  /**
   * OLM makes the CRDs before it starts the operator, and nothing checks who writes in between. Gives why `live` may
   * not be acted on, if it dates from then and no operator has worked on it.
   */
  unchecked(live: Resource): string | undefined {
    const { creationTimestamp, uid } = (this.current as Configuration).metadata;
    const { metadata, status } = live;
    const isNew =
      !(Number(status?.observedGeneration) > 0) || status?.opkit?.cause?.code === 'WriterUnchecked';
    const isLater =
      Date.parse(metadata.creationTimestamp ?? '') >= Date.parse(creationTimestamp ?? '') + takeUpMs;
    // Nobody could know the UID before changes to the annotation were checked.
    if (!isNew || isLater || metadata.annotations?.[approvedAnnotation] === uid) return undefined;
    for (const { kind, guards } of this.props.plan.guarded) {
      if (groupKindOf(kind) !== groupKindOf(live)) continue;
      const object = convert(kind, live as KubeObject, kind.apiVersion);
      const [demand] = guards.flatMap((guard) => [...demandsOf(guard, object, undefined)]);
      if (!demand) continue;
      const where = metadata.namespace ? ` -n ${metadata.namespace}` : '';
      return (
        `${demand.path} needs ${describeRight(demand.right)}, and was written before the operator could check its writer. ` +
        `Someone who holds the rights can approve it: kubectl annotate --overwrite${where} ${resourceName(kind)}/${metadata.name} ${approvedAnnotation}=${uid}`
      );
    }
    return undefined;
  }

  private webhooks(certificate: string): ValidatingWebhook[] {
    const { client, plan, service, manager } = this.props;
    const caBundle = Buffer.from(certificate).toString('base64');
    const clientConfig = (path: string): ValidatingWebhook['clientConfig'] => ({
      service: { name: service, namespace: client.namespace, port: webhookPort, path },
      caBundle,
    });
    return [
      ...guardWebhooks(plan.guarded, clientConfig, manager),
      ...plan.guarded.map((each) => approvalWebhook(each, clientConfig(each.path))),
    ];
  }

  /** It stays for as long as the CRDs do: OLM leaves those behind, and the next installation acts on what is in them. */
  private owners(): Promise<{ apiVersion: string; kind: string; name: string; uid: string }[]> {
    const { client, plan, signal } = this.props;
    const { apiVersion, kind } = CustomResourceDefinition;
    const names = new Set(plan.guarded.map((each) => resourceName(each.kind)));
    return Promise.all(
      [...names].map(async (name) => {
        const { metadata } = await client.resource(CustomResourceDefinition).get(name, { signal });
        return { apiVersion, kind, name, uid: metadata.uid };
      }),
    );
  }
}

/** The server adds defaults, and AKS a `namespaceSelector`. */
function isIn(stored: Configuration | undefined, webhook: ValidatingWebhook): boolean {
  const found = stored?.webhooks?.find(({ name }) => name === webhook.name);
  return isDeepStrictEqual({ ...found, ...webhook }, found);
}
