import fc from 'fast-check';
import { expect, test } from 'vitest';
import { compareQuantities, parseDuration, parseQuantity } from '../../src/index.js';
import { POSITIVE_QUANTITY } from '../../src/kube/quantity.js';

test.each([
  ['500m', 0.5],
  [2, 2],
  [0.1, 0.1],
  ['1.5Gi', 1.5 * 2 ** 30],
  ['1E', 1e18],
  ['1E3', 1000],
  ['-.5k', -500],
  ['0.1n', 1e-9],
])('%s is %d', (text, value) => expect(parseQuantity(text)).toBe(value));

test.each(['', '4GB', '1 Gi', 'Gi', '1e100', '0x10', '1'.repeat(65), NaN])('%j is not a quantity', (text) => {
  expect(() => parseQuantity(text)).toThrow(/is not a quantity; use/);
});

test('comparison is exact where a double is not', () => {
  expect(compareQuantities('9007199254740993', '8Pi')).toBe(1);
  expect(compareQuantities('4G', '4Gi')).toBe(-1);
});

test('every spelling of an amount is equal, and one unit more is greater', () => {
  const property = fc.property(fc.bigInt(-(10n ** 20n), 10n ** 20n), (n) => {
    expect(compareQuantities(`${n}`, `${n * 1000n}m`)).toBe(0);
    expect(compareQuantities(`${n}Mi`, `${n * 1024n}.0Ki`)).toBe(0);
    expect(compareQuantities(`${n}k`, `${n}e3`)).toBe(0);
    expect(compareQuantities(`${n + 1n}n`, `${n}n`)).toBe(1);
  });
  fc.assert(property, { seed: 1 });
});

test('the pattern for positive quantities takes just those above zero', () => {
  const property = fc.property(
    fc.stringMatching(/^[+-]?([01]{1,3}(\.[01]{0,3})?|\.[01]{1,3})(m|Gi|e-9|e0)?$/),
    (text) => {
      expect(POSITIVE_QUANTITY.test(text)).toBe(compareQuantities(text, 0) > 0);
    },
  );
  fc.assert(property, { seed: 1, numRuns: 500 });
});

test('a duration is read in milliseconds', () => {
  expect(['0', '1m30s', '1.5h', '250ms'].map(parseDuration)).toEqual([0, 90_000, 5_400_000, 250]);
  for (const text of ['', '5', '1d', '-1s']) expect(() => parseDuration(text)).toThrow('is not a duration');
});
