// The checks of writers' rights, for an operator that runs outside the cluster. The API server makes them by itself.
import type { ValidatingWebhook } from 'kubernetes-types/admissionregistration/v1.js';
import type { Client } from '../src/client/client.js';
import { isApiError } from '../src/client/errors.js';
import { isGuard } from '../src/controller/authorize-path.js';
import type { Operator } from '../src/controller/operator.js';
import { ValidatingWebhookConfiguration } from '../src/kube/built-in.js';
import { clusterName, type ProjectObject } from './installation.js';

const hooksOf = ({ webhooks = [] }: ProjectObject): ValidatingWebhook[] => webhooks as ValidatingWebhook[];

export function hasGuards(object: ProjectObject): boolean {
  return object.kind === ValidatingWebhookConfiguration.kind && hooksOf(object).some(isGuard);
}

/** The project's configuration with only those webhooks, and any others that a deployment has already put there. */
export async function guardsIn(client: Client, objects: readonly ProjectObject[]): Promise<ProjectObject[]> {
  return Promise.all(
    objects.filter(hasGuards).map(async (configuration) => {
      const stored = await client.resource(ValidatingWebhookConfiguration).find(configuration.metadata.name);
      const isStored = ({ name }: ValidatingWebhook): boolean =>
        !!stored?.webhooks?.some((each) => each.name === name);
      return {
        ...configuration,
        webhooks: hooksOf(configuration).filter((each) => isGuard(each) || isStored(each)),
      };
    }),
  );
}

/** Those of the project's configurations that do nothing but guard its kinds, and so have no use without the CRDs. */
export async function bareGuardsIn(
  client: Client,
  objects: readonly ProjectObject[],
): Promise<ProjectObject[]> {
  return (await guardsIn(client, objects)).filter((each) => hooksOf(each).every(isGuard));
}

/** Leaves only the guards in the stored forms of `configurations`. The other webhooks need the operator. */
export async function keepOnlyGuards(
  client: Client,
  configurations: readonly ProjectObject[],
  dryRun: boolean,
): Promise<void> {
  const stored = client.resource(ValidatingWebhookConfiguration);
  for (const { metadata } of configurations) {
    const { webhooks = [] } = (await stored.find(metadata.name)) ?? {};
    if (webhooks.length === 0) continue;
    const others = webhooks.flatMap((each, index) => (isGuard(each) ? [] : index)).reverse();
    const json = others.flatMap(
      (index) =>
        [
          { op: 'test', path: `/webhooks/${index}/name`, value: webhooks[index]?.name },
          { op: 'remove', path: `/webhooks/${index}` },
        ] as const,
    );
    if (json.length > 0) await stored.patch(metadata.name, { json }, { dryRun });
    console.error(`The checks of writers' rights stay with the CRDs, in ${metadata.name}`);
  }
}

/** Throws unless the cluster checks each right that the operator's kinds demand. */
export async function refuseIfUnguarded(client: Client, { kinds }: Operator): Promise<void> {
  // These load zod, which the other commands here do without.
  const { guardWebhooks } = await import('../src/controller/guard-webhooks.js');
  const { guardedVersions } = await import('../src/controller/webhook-guards.js');
  const wanted = guardWebhooks(kinds.flatMap(guardedVersions), () => ({}), '');
  if (wanted.length === 0) return;
  const refuse = (problem: string, remedy: string): never => {
    throw new Error(
      `${problem}, so the operator could lend your rights to anyone who may write its resources. ${remedy}, or pass --lend-rights`,
    );
  };
  const stored = await client
    .resource(ValidatingWebhookConfiguration)
    .list()
    .catch((error: unknown) => {
      if (!isApiError(error, 'Forbidden')) throw error;
      return refuse(
        "Cannot tell whether writers' rights are checked",
        'Get the right to list ValidatingWebhookConfigurations',
      );
    });
  // A webhook's name holds its field, its right and its kind.
  const names = new Set(stored.flatMap(({ webhooks = [] }) => webhooks.map(({ name }) => name)));
  const missing = wanted.find(({ name }) => !names.has(name));
  if (missing) refuse(`${clusterName(client)} lacks the webhook ${missing.name}`, 'Run "opkit install"');
}
