// Apart from the guards themselves, so that a command can tell one without loading the schema compiler.
import type { ValidatingWebhook } from 'kubernetes-types/admissionregistration/v1.js';

export const authorizePath = '/authorize/';

/** Whether an entry of a synthesized configuration checks a writer's rights. */
export function isGuard({ clientConfig }: ValidatingWebhook): boolean {
  return clientConfig.service?.path?.startsWith(authorizePath) ?? false;
}
