import type { QuantityField } from './type-names.js';

type OrNumber<T> = T extends string ? string | number : { [Key in keyof T]: OrNumber<T[Key]> };

/**
 * A built-in type whose quantities may be numbers, as in `cpu: 2`. The API server takes both, and a custom resource
 * keeps what was written. A built-in object always comes back with strings. As in a CRD, `kind` and `apiVersion`
 * are any string.
 */
export type WithNumbers<T> = {
  [Key in keyof T]: Key extends QuantityField | ('averageValue' extends keyof T ? 'value' : never)
    ? OrNumber<T[Key]>
    : T[Key] extends string | number | boolean | undefined
      ? Key extends 'apiVersion' | 'kind'
        ? string
        : T[Key]
      : WithNumbers<T[Key]>;
};

const NUMBER = String.raw`([0-9]+(\.[0-9]*)?|\.[0-9]+)`;
const ABOVE_ZERO = String.raw`(0*[1-9][0-9]*(\.[0-9]*)?|0*\.0*[1-9][0-9]*)`;
// Two digits of exponent are far past any real size, and keep the arithmetic small.
const SUFFIX = '([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]{1,2})?';

export const MAX_QUANTITY_LENGTH = 64;
export const QUANTITY = new RegExp(`^[+-]?${NUMBER}${SUFFIX}$`);
export const POSITIVE_QUANTITY = new RegExp(`^[+]?${ABOVE_ZERO}${SUFFIX}$`);

const POWERS_OF_TEN: Record<string, number> = { n: -9, u: -6, m: -3, k: 3, M: 6, G: 9, T: 12, P: 15, E: 18 };

/** A quantity in billionths, rounded away from zero as Kubernetes does. */
function nanos(quantity: string | number): bigint {
  const text = String(quantity);
  const match = text.length <= MAX_QUANTITY_LENGTH && QUANTITY.exec(text);
  if (!match) {
    const shown = JSON.stringify(text.slice(0, MAX_QUANTITY_LENGTH));
    throw new RangeError(`${shown} is not a quantity; use a number with a unit, such as 500m, 2 or 4Gi`);
  }
  const [, number = '', , suffix = ''] = match;
  const [whole = '', fraction = ''] = number.split('.');
  let digits = BigInt(whole + fraction);
  let exponent = 9 - fraction.length;
  if (suffix.endsWith('i')) digits *= 1024n ** BigInt('KMGTPE'.indexOf(suffix.charAt(0)) + 1);
  else exponent += POWERS_OF_TEN[suffix] ?? Number(suffix.slice(1));
  const scale = 10n ** BigInt(Math.abs(exponent));
  const size = exponent >= 0 ? digits * scale : (digits + scale - 1n) / scale;
  return text.startsWith('-') ? -size : size;
}

/**
 * The value of a quantity in its base unit: 0.5 for `500m`, 1024 for `1Ki`. The result is the nearest
 * JavaScript number, so compare with `compareQuantities`.
 * @throws RangeError if it is not a quantity.
 */
export function parseQuantity(quantity: string | number): number {
  return Number(`${nanos(quantity)}e-9`);
}

/**
 * Compares two quantities exactly and by value, so `2` equals `2000m`: -1 if `a` is less, 0 if equal, else 1.
 * @throws RangeError if either is not a quantity.
 */
export function compareQuantities(a: string | number, b: string | number): -1 | 0 | 1 {
  const difference = nanos(a) - nanos(b);
  return difference < 0n ? -1 : difference > 0n ? 1 : 0;
}

export function isQuantity(value: unknown): value is string | number {
  if (typeof value !== 'string' && typeof value !== 'number' && typeof value !== 'bigint') return false;
  return String(value).length <= MAX_QUANTITY_LENGTH && QUANTITY.test(String(value));
}
