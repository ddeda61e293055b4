import fc from 'fast-check';
import { applyPatch } from 'rfc6902';
import { expect, test } from 'vitest';
import { patchBetween } from '../../../src/runtime/webhooks/patch.js';

// Few keys and values, so that two of them often share a part.
const { value } = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 3 },
    fc.constantFrom(null, 0, 1, '', 'a', true),
    fc.array(tie('value'), { maxLength: 5 }),
    fc.dictionary(fc.constantFrom('a', 'b/c', '~1', '0', '-', ''), tie('value'), { noNullPrototype: true }),
  ),
}));

test('another implementation gets the new value from the patch', () => {
  const property = fc.property(value, value, (before, after) => {
    const patched = structuredClone({ spec: before });
    const errors = applyPatch(patched, patchBetween({ spec: before }, { spec: after }) as never);
    expect(errors.filter(Boolean)).toEqual([]);
    expect(patched).toEqual({ spec: after });
    expect(patchBetween(after, structuredClone(after))).toEqual([]);
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});

test('an insertion at the head of a list is one operation', () => {
  expect(patchBetween({ list: [1, 2, 3] }, { list: [0, 1, 2, 3] })).toEqual([
    { op: 'add', path: '/list/0', value: 0 },
  ]);
});
