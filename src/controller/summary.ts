import { resourceName } from '../kube/kind.js';
import type { Controller } from './define.js';
import { controllersOf } from './peers.js';

/** On the manager's role: a `Summary` as JSON, for `opkit check` to compare with the next release's. */
export const controllersAnnotation = 'opkit.dev/controllers';

/** What the controllers may have left in a cluster, by the resource name of their kind. */
export type Summary = Record<
  string,
  {
    readonly owns: readonly string[];
    /** Of the kind's first controller. */
    readonly finalize: boolean;
    /** The names of its other controllers that have `finalize`. */
    readonly alsoFinalize?: readonly string[];
  }
>;

export function summaryOf(controllers: readonly Controller[]): Summary {
  return Object.fromEntries(
    controllers.map(({ kind }) => {
      const ofKind = controllersOf(kind, controllers);
      const others = ofKind.slice(1).flatMap(({ name, definition }) => (definition.finalize ? [name] : []));
      const summary = {
        owns: ofKind.flatMap(({ definition }) => definition.owns.map(resourceName)).sort(),
        finalize: !!ofKind[0]?.definition.finalize,
        ...(others.length > 0 && { alsoFinalize: others }),
      };
      return [resourceName(kind), summary];
    }),
  );
}

/** The ServiceAccount as which `opkit why` asks for the last passes. `prefix` is the name of the operator's chart. */
export function whyAccountOf(prefix: string): string {
  return `${prefix}-why`;
}
