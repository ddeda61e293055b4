import { isSecret } from '../kube/groups.js';
import type { Kind, Live } from '../kube/kind.js';
import { lastAppliedAnnotation } from '../kube/marks.js';
import { compileSelector, formatSelector, type Selector } from '../kube/selector.js';

type Strings = Readonly<Record<string, string>>;

/** Which objects of its kind a controller is for: a label selector, or a test of their metadata. */
export type Only =
  | Selector
  | ((metadata: Live['metadata'] & { readonly labels: Strings; readonly annotations: Strings }) => unknown);

export interface Selection {
  /** Set if the API server can do the selecting. */
  readonly selector?: string;
  /** It throws what the author's test throws. */
  matches(object: Live): boolean;
}

export function selectionOf(kind: Kind, only: Only): Selection {
  if (typeof only !== 'function') {
    const selects = compileSelector(only);
    return { selector: formatSelector(only).trim(), matches: ({ metadata }) => selects(metadata.labels) };
  }
  return {
    matches({ metadata: { managedFields, labels = {}, annotations = {}, ...rest } }) {
      // In a Secret, this annotation holds the data.
      const { [lastAppliedAnnotation]: applied, ...others } = annotations;
      const answer = only({ ...rest, labels, annotations: isSecret(kind) ? others : annotations });
      if (answer instanceof Promise) throw new Error('The function in "only" may not be async');
      return !!answer;
    },
  };
}
