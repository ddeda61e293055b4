import { NOTES, type Schema } from '../openapi.js';
import { FORMATS, type Format } from './formats.js';
import { matches } from './pattern.js';

/** `1 to 5`, `at least 1` or `at most 5`. */
export function range(min: number | undefined, max: number | undefined): string {
  if (min === undefined) return `at most ${max}`;
  if (max === undefined) return `at least ${min}`;
  return min === max ? `exactly ${min}` : `${min} to ${max}`;
}

export function outside(count: number, min: number | undefined, max: number | undefined): boolean {
  return count < (min ?? 0) || count > (max ?? Infinity);
}

/** The numbers that `schema` allows, in words. */
export function numberRange({ minimum, maximum, exclusiveMinimum, exclusiveMaximum }: Schema): string {
  if (!exclusiveMinimum && !exclusiveMaximum) return range(minimum, maximum);
  return [
    minimum !== undefined && `${exclusiveMinimum ? 'more than' : 'at least'} ${minimum}`,
    maximum !== undefined && `${exclusiveMaximum ? 'less than' : 'at most'} ${maximum}`,
  ]
    .filter(Boolean)
    .join(' and ');
}

/** What to write instead of `value`, or undefined if it is fine. */
export function numberRemedy(schema: Schema, value: number): string | undefined {
  const { minimum = -Infinity, maximum = Infinity, multipleOf } = schema;
  const low = schema.exclusiveMinimum ? value <= minimum : value < minimum;
  const high = schema.exclusiveMaximum ? value >= maximum : value > maximum;
  if (low || high) return schema[NOTES]?.expected ?? numberRange(schema);
  return multipleOf !== undefined && value % multipleOf !== 0 ? `a multiple of ${multipleOf}` : undefined;
}

/** What to write instead of `value`, or undefined if it is fine. */
export function stringRemedy(schema: Schema, value: string): string | undefined {
  const { minLength, maxLength, pattern, format } = schema;
  // The API server counts code points.
  if ((minLength ?? maxLength) !== undefined && outside([...value].length, minLength, maxLength)) {
    return `${range(minLength, maxLength)} character${(maxLength ?? minLength) === 1 ? '' : 's'}`;
  }
  if (pattern !== undefined && !matches(pattern, value)) {
    return schema[NOTES]?.expected ?? `text that matches ${pattern}`;
  }
  if (format === undefined || !Object.hasOwn(FORMATS, format)) return undefined;
  const [test, expected] = FORMATS[format as Format];
  return test(value) ? undefined : expected;
}
