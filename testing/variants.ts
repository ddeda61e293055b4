import fc from 'fast-check';
import { internalsOf, type CustomKind } from '../src/kind/define.js';
import { admit } from '../src/kind/validate/admit.js';
import type { Input } from '../src/kube/kind.js';
import { editable, type Frozen } from '../src/util/frozen.js';
import { anyEdit, combinations, edited, fieldsOf, skipping, type Resource } from './explore/fields.js';
import type { ExploreOptions } from './explore/options.js';
import { distinct } from './explore/values.js';

export interface VariantOptions extends Pick<ExploreOptions, 'seed' | 'values' | 'skip'> {
  /** How many random combinations follow the edits of single fields. @default 100 */
  readonly combinations?: number;
}

/**
 * Resources for `runPass`: `sample` with each field set, changed and removed as `explore` does it, and then with
 * several at once. The schema accepts each, but CEL rules and webhooks are not asked.
 */
export function variantsOf<K extends CustomKind>(
  kind: K,
  sample: Frozen<Input<K>>,
  { seed = 1, values = {}, skip = [], combinations: count = 100 }: VariantOptions = {},
): Input<K>[] {
  if (!Number.isInteger(count) || count < 0)
    throw new Error(`combinations is ${count}; use a whole number, 0 or more`);
  const start = editable({
    apiVersion: kind.apiVersion,
    kind: kind.kind,
    spec: {},
    ...(sample as object),
  }) as unknown as Resource;
  const fields = fieldsOf(internalsOf(kind).schemas().root, start, { seed, values, skip });
  const edits = fields.flatMap((field) => field.values.map((value) => ({ field, value })));
  const combined =
    count > 0 && edits.length > 0
      ? fc.sample(combinations(start, anyEdit(edits), 6), { seed, numRuns: count, unbiased: true })
      : [];
  const isAllowed = skipping(start, skip);
  return distinct([...edits.map((edit) => edited(edit.field.base, edit)), ...combined]).filter(
    (resource) => isAllowed(resource) && admit(kind, resource, { strict: true }).issues.length === 0,
  );
}
