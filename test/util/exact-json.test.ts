import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parse, stringify } from '../../src/util/exact-json.js';
import { dig } from '../../src/util/json.js';

test('every 64-bit integer keeps its digits, and text that looks like one stays text', () => {
  const property = fc.property(fc.bigInt(-(2n ** 63n), 2n ** 63n - 1n), (id) => {
    const text = `{"__proto__":${id},"list":[${id},0.${id < 0 ? -id : id}e0],"text":"\\":${id}"}`;
    const plain = JSON.parse(text);
    expect(stringify(parse(text))).toBe(
      `{"__proto__":${id},"list":[${id},${plain.list[1]}],"text":"\\":${id}"}`,
    );
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});

test('a number that is written is a number when it is read back', () => {
  const numbers = [1e18, 2 ** 60, 2 ** 53, -(2 ** 62), 1e20];
  expect(parse(stringify(numbers))).toEqual(numbers);
});

test('a large integer in an object that is nested 10,000 deep overflows no stack', () => {
  const deep = parse(`${'{"a":'.repeat(10_000)}9007199254740993${'}'.repeat(10_000)}`);
  expect(dig(deep, ...Array<string>(10_000).fill('a'))).toBe(9007199254740993n);
});
