import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { stringify } from 'yaml';
import { parseSimple } from '../../src/manifests/simple.js';
import { parseTree } from '../../src/manifests/syntax.js';
import { toValue } from '../../src/manifests/values.js';
import { plainScalars } from './spellings.js';
import { root } from './support.js';

/** Says whether the short cut took `text`. If it did, it must agree with the full parser. */
function agrees(text: string) {
  const simple = parseSimple(text);
  if (!simple) return false;
  const { document, fault } = parseTree(text);
  const lineAt = (offset: number) => text.slice(0, offset).split('\n').length;
  expect([fault, simple.value, lineAt(simple.offset)], text).toEqual([
    undefined,
    toValue(document.contents, { values: 0, characters: 0 }),
    lineAt(document.contents!.range[0]),
  ]);
  return true;
}

test('it takes most of what cdk8s writes', () => {
  const documents = readFileSync(join(root, 'dist/operator.k8s.yaml'), 'utf8').split(/^---$/m);
  expect(documents.filter(agrees).length).toBeGreaterThan(documents.length / 2);
});

test('it agrees with the full parser on block YAML, whole or damaged', () => {
  const key = fc.constantFrom('a', 'b', 'c.d/e-f', 'constructor');
  const leaf = fc.oneof(
    plainScalars,
    fc.constantFrom('', 'a b', 'a:b', 'a#b', 'a, [b]', "it's", '--x=1', null, 1, true),
  );
  const { map } = fc.letrec((tie) => ({
    map: fc.dictionary(key, tie('value'), { maxKeys: 3 }),
    value: fc.oneof({ maxDepth: 3 }, leaf, fc.array(tie('value'), { maxLength: 3 }), tie('map')),
  }));
  const pieces = [
    '',
    ' ',
    '  ',
    '\n',
    '\n\n',
    '- ',
    '-',
    ':',
    ': ',
    ' #',
    '\n# c\n',
    '\n  ',
    'on',
    ...'"\'?|&*![{,%\t\xa0',
  ];
  const damage = fc.array(fc.tuple(fc.nat(), fc.nat(2), fc.constantFrom(...pieces)), { maxLength: 2 });
  const layout = fc.record({
    indent: fc.integer({ min: 1, max: 4 }),
    indentSeq: fc.boolean(),
    singleQuote: fc.boolean(),
    nullStr: fc.constantFrom('', 'null'),
  });
  const texts = fc.tuple(map, layout, damage).map(([value, options, edits]) =>
    edits.reduce(
      (text, [place, cut, put]) => {
        const at = place % (text.length + 1);
        return text.slice(0, at) + put + text.slice(at + cut);
      },
      stringify(value, options),
    ),
  );
  const taken = fc.sample(texts, { seed: 6, numRuns: 4000 }).filter((text) => agrees(`${text}\n`));
  expect(taken.length).toBeGreaterThan(1000);
});
