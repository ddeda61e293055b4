import fc from 'fast-check';

// `npm run fuzz` sets the time for each parser. A failure prints its seed, which OPKIT_SEED then repeats.
const seconds = Number(process.env.FUZZ_SECONDS ?? 0);
const seed = Number(process.env.OPKIT_SEED ?? (seconds ? Date.now() : 1));

/** Expects `check` to pass on every input. Without FUZZ_SECONDS it tries the same `quickRuns` each time. */
export function fuzz<T>(inputs: fc.Arbitrary<T>, quickRuns: number, check: (input: T) => unknown) {
  const length = seconds ? { numRuns: 1e9, interruptAfterTimeLimit: seconds * 1000 } : { numRuns: quickRuns };
  return fc.assert(
    fc.asyncProperty(inputs, async (input) => void (await check(input))),
    { seed, ...length },
  );
}

/**
 * The `samples`, damaged: pieces are cut out, and `words` of the language or any other text are put in, some
 * thousands of times over, which finds recursion.
 */
export function damaged(samples: readonly string[], words: readonly string[]) {
  const word = fc.oneof(
    { weight: 8, arbitrary: fc.constantFrom('', ' ', '__proto__', 'constructor', ...words) },
    { weight: 1, arbitrary: fc.string({ unit: 'binary', maxLength: 2 }) },
  );
  const copies = fc.oneof(
    { weight: 15, arbitrary: fc.constant(1) },
    { weight: 1, arbitrary: fc.constantFrom(2, 150, 3000) },
  );
  const edit = fc.tuple(
    fc.noBias(fc.nat(9999)),
    fc.nat(2),
    fc.array(word, { minLength: 1, maxLength: 2 }),
    copies,
  );
  return fc
    .tuple(fc.constantFrom(...samples), fc.array(edit, { minLength: 1, maxLength: 3 }))
    .map(([sample, edits]) => {
      const pieces = [...(sample.match(/"[\w:./]*"|\w+|[^]/g) ?? [])];
      for (const [place, cut, put, count] of edits)
        pieces.splice(place % (pieces.length + 1), cut, put.join('').repeat(count));
      return pieces.join('');
    });
}

export const yamlWords = [...'[]{},:#"\'\\|>?!%@~\t\n\r'].concat(
  [
    '\n  ',
    '- ',
    ': ',
    '? ',
    '&a ',
    '*a',
    '<<: ',
    '!!int ',
    '!!binary ',
    '\n---\n',
    '\n...\n',
    'null',
    '[]',
    '{}',
  ],
  [
    '1',
    '1e999',
    '.inf',
    'yes',
    '9223372036854775807',
    '"\\U7fffffff"',
    '%TAG ! a\n',
    '!%ff ',
    '{toString: 1}',
  ],
);
