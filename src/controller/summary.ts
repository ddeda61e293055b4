import { resourceName } from '../kube/kind.js';
import type { Controller } from './define.js';

/** On the manager's role: a `Summary` as JSON, for `opkit check` to compare with the next release's. */
export const controllersAnnotation = 'opkit.dev/controllers';

/** What each controller may have left in a cluster, by the resource name of its kind. */
export type Summary = Record<string, { readonly owns: readonly string[]; readonly finalize: boolean }>;

export function summaryOf(controllers: readonly Controller[]): Summary {
  return Object.fromEntries(
    controllers.map(({ kind, definition: { owns, finalize } }) => [
      resourceName(kind),
      { owns: owns.map(resourceName).sort(), finalize: finalize !== undefined },
    ]),
  );
}

/** The ServiceAccount as which `opkit why` asks for the last passes. `prefix` is the name of the operator's chart. */
export function whyAccountOf(prefix: string): string {
  return `${prefix}-why`;
}
