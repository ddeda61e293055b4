import { Environment } from '@marcbachmann/cel-js';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { compareSchemas } from '../../src/check/schemas.js';

const text = { type: 'string' };
function shape(isNew: boolean, rules: string[], more = {}): any {
  const properties = {
    a: text,
    b: text,
    type: { ...text, enum: isNew ? ['A', 'New'] : ['A'] },
    ...(isNew && { fresh: text, 'x-y': text, level: { type: 'integer', default: 3 } }),
  };
  const item = { type: 'object', required: ['type'], properties };
  const list = { type: 'array', items: item };
  return {
    type: 'object',
    required: ['type', 'list'],
    properties: { ...properties, list, maybe: list, inner: item },
    'x-kubernetes-validations': rules.map((rule) => ({ rule })),
    ...more,
  };
}

function breaks(rule: string, old: string[] = [], more = {}) {
  const found: string[] = [];
  compareSchemas(shape(false, old, more), shape(true, [rule], more), 'spec', (_, message) =>
    found.push(message),
  );
  return found.includes(`spec has a new rule: ${rule}`);
}

test.each([
  '!(has(self.a) && has(self.fresh))',
  "!(has(self.fresh) && self.type != 'New')",
  "!(!has(self.fresh) && self.type == 'New')",
  "has(self.fresh) ? self.fresh.matches(r'''^a''') : true",
  '!has(self.x__dash__y) || self.x__dash__y > self.a',
  'self.level >= 1',
  "self.?fresh.orValue('') == ''",
  '!self.?inner.?fresh.hasValue() || has(self.a)',
  "self.?inner.fresh.orValue('') == ''",
  '!has(self.?inner.fresh)',
  "!(self.type in ['New', 'Newer']) || has(self.fresh)",
  '!has(oldSelf.fresh) || self.fresh == oldSelf.fresh',
  'has(self.fresh) == has(oldSelf.fresh)',
  "self.list.filter(f, f.type == 'New').size() <= 1",
  'has(self.maybe) && size(self.maybe) > 0 ? self.maybe.all(x, !has(x.fresh)) : true',
  '!has(self.inner) || !has(self.inner.fresh)',
  '(has(self.a) ? 1 : 0) + (has(self.fresh) ? 1 : 0) <= 1',
  '[has(self.a), has(self.fresh)].filter(x, x).size() <= 1',
])('is safe, as it concerns only what is new: %s', (rule) => expect(breaks(rule)).toBe(false));

test.each([
  'has(self.fresh)',
  'has(self.a) || has(self.fresh)',
  "self.fresh != 'x'",
  "self.type == 'A' ? has(self.fresh) : true",
  'self.level > 3',
  '!has(self.level)',
  '!self.?inner.?a.hasValue()',
  '!self.?inner.?level.hasValue()',
  "!(self.type in ['A', 'New']) || has(self.fresh)",
  // These are errors where the old field is not set.
  '!has(self.inner.fresh)',
  '!self.inner.?fresh.hasValue()',
  'self.maybe.all(x, !has(x.fresh))',
  "self.a == 'x' ? !has(self.fresh) : true",
  '(has(self.a) ? 1 : 0) + (has(self.b) ? 1 : 0) + (has(self.fresh) ? 1 : 0) <= 1',
  'this is not ( CEL',
])('is breaking: %s', (rule) => expect(breaks(rule)).toBe(true));

test('a changed rule is safe if it asks no more of an old object', () => {
  const one = (...names: string[]) =>
    `[${names.map((name) => `has(self.${name})`).join(', ')}].exists_one(x, x)`;
  expect(breaks(one('a', 'fresh', 'b'), [one('a', 'b')])).toBe(false);
  expect(breaks(one('a', 'fresh'), [one('a', 'b')])).toBe(true);
  expect(breaks('has(self.a) || has(self.fresh)', ['has(self.a) && has(self.b)'])).toBe(false);
  expect(breaks('has(self.a)', ['has(self.a) && self.b == oldSelf.b'])).toBe(true);
});

test('a change of spaces matters only inside a string', () => {
  expect(breaks("self.a != 'a b'", ["self.a\n  != 'a b'"])).toBe(false);
  expect(breaks("self.a != 'a b'", ["self.a != 'a  b'"])).toBe(true);
});

test('a field is not new where unknown fields were kept', () => {
  expect(breaks('!has(self.fresh)', [], { 'x-kubernetes-preserve-unknown-fields': true })).toBe(true);
});

test('a rule that is called safe holds for each old object, by a CEL interpreter', () => {
  const atoms = ['self', 'self.inner'].flatMap((at) => [
    ...['a', 'fresh', 'level'].map((name) => `has(${at}.${name})`),
    ...[`${at}.type == 'New'`, `${at}.a == 'x'`, `${at}.fresh != 'x'`, `${at}.level < 3`],
  ]);
  const { rule } = fc.letrec<{ rule: string }>((tie) => ({
    rule: fc.oneof(
      { maxDepth: 2 },
      fc.constantFrom(...atoms, 'has(self.inner)', 'has(self.maybe)', 'self.maybe.exists(x, has(x.fresh))'),
      tie('rule').map((a) => `!(${a})`),
      fc
        .tuple(tie('rule'), fc.constantFrom('&&', '||', '=='), tie('rule'))
        .map(([a, op, b]) => `(${a}) ${op} (${b})`),
      fc.tuple(tie('rule'), tie('rule'), tie('rule')).map(([a, b, c]) => `(${a}) ? (${b}) : (${c})`),
      fc.tuple(tie('rule'), tie('rule')).map(([a, b]) => `[${a}, ${b}].filter(x, x).size() <= 1`),
    ),
  }));
  const items = [{}, { a: 'x' }, { a: 'y' }].map((each) => ({ ...each, type: 'A', level: 3n }));
  const objects = items.flatMap((item) =>
    [{}, ...items.map((inner) => ({ inner }))].flatMap((inner) =>
      [{}, { maybe: items }].map((maybe) => ({ ...item, ...inner, ...maybe, list: [] })),
    ),
  );
  const cel = new Environment({ unlistedVariablesAreDyn: true });
  const safe = fc
    .sample(rule, { seed: 1, numRuns: 200 })
    .flatMap((each) => [each, `!(${each})`])
    .filter((each) => !breaks(each));
  expect(safe.length).toBeGreaterThan(15);
  for (const each of safe) {
    const holds = cel.parse(each);
    expect(
      objects.filter((self) => holds({ self }) !== true),
      each,
    ).toEqual([]);
  }
});
