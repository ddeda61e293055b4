import { z } from 'zod';
import { DURATION, MAX_DURATION_LENGTH } from '../kube/duration.js';
import { DNS_SUBDOMAIN } from '../kube/names.js';
import { MAX_QUANTITY_LENGTH, POSITIVE_QUANTITY, QUANTITY } from '../kube/quantity.js';
import { mark } from './mark.js';
import { atomic, mapList, size } from './markers.js';
import { NOTES } from './openapi.js';

// Aliases, not interfaces: a user's declaration files can then spell them out without importing them.
type Same<T> = z.ZodType<T, T>;
type IntOrString = z.ZodUnion<readonly [z.ZodInt, z.ZodString]>;
type Quantities = Record<string, string | number>;

type Condition = {
  type: string;
  status: 'True' | 'False' | 'Unknown';
  reason: string;
  message: string;
  lastTransitionTime: string;
  observedGeneration?: number;
};

type LabelSelector = {
  matchLabels?: Record<string, string>;
  matchExpressions?: {
    key: string;
    operator: 'In' | 'NotIn' | 'Exists' | 'DoesNotExist';
    values?: string[];
  }[];
};

function expecting<T extends z.ZodType>(type: T, expected: string): T {
  return mark(type, { [NOTES]: { expected } });
}

/** A whole number or a string, such as a port's number or name. */
export function intOrString(): IntOrString {
  return z.union([z.int(), z.string()]);
}

/** A quantity such as `500m`, `2` or `4Gi`. With `positive`, zero and less are refused. */
export function quantity({ positive = false }: { readonly positive?: boolean } = {}): IntOrString {
  const text = z.string().max(MAX_QUANTITY_LENGTH);
  return positive
    ? expecting(
        z.union([z.int().min(1), text.regex(POSITIVE_QUANTITY)]),
        'a quantity above zero, such as 500m, 2 or 4Gi',
      )
    : expecting(z.union([z.int(), text.regex(QUANTITY)]), 'a quantity such as 500m, 2 or 4Gi');
}

/** A duration such as `30s` or `1h30m`. CEL rules see it as a duration; `parseDuration` reads it. */
export function duration(): z.ZodString {
  const text = mark(z.string().max(MAX_DURATION_LENGTH).regex(DURATION), { format: 'duration' });
  return expecting(text, 'a duration such as 30s, 5m or 1h30m');
}

/** An object whose fields are all kept, unchecked. `T` is only a type. */
export function freeForm<T extends object = Record<string, unknown>>(): Same<T> {
  return z.looseObject({}) as unknown as Same<T>;
}

/** The name of most kinds of object: lower-case letters, digits, `-` and `.`, up to 253 characters. */
export function objectName(): z.ZodString {
  const name = z.string().max(253).regex(DNS_SUBDOMAIN);
  return expecting(name, 'a name of lower-case letters, digits, "-" and "."');
}

/** A container's `requests` and `limits`. */
export function resources(): Same<{ requests?: Quantities; limits?: Quantities }> {
  const amounts = size(z.record(z.string(), quantity()), { max: 32 }).optional();
  return z.object({
    requests: amounts.describe('What is reserved, by resource name.'),
    limits: amounts.describe('The most that may be used, by resource name.'),
  });
}

/** A label selector: `matchLabels` and `matchExpressions`. */
export function labelSelector(): Same<LabelSelector> {
  const value = z.string().max(63);
  const expression = z.object({
    key: z.string().min(1).max(317).describe('The label to test.'),
    operator: z.enum(['In', 'NotIn', 'Exists', 'DoesNotExist']).describe('The test.'),
    values: z.array(value).max(256).optional().describe('The values for In and NotIn.'),
  });
  return atomic(
    z.object({
      matchLabels: size(z.record(z.string(), value), { max: 64 })
        .optional()
        .describe('Labels that must all be present, with these values.'),
      matchExpressions: z.array(expression).max(64).optional().describe('Tests that must all pass.'),
    }),
  );
}

/** A list of standard conditions, one of each type. Every kind's status already has one. */
export function conditions(): Same<Condition[]> {
  const condition = z.object({
    type: z.string().min(1).max(316).describe('What the condition is about, such as Ready.'),
    status: z.enum(['True', 'False', 'Unknown']).describe('Whether it holds.'),
    reason: z
      .string()
      .max(1024)
      .regex(/^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$/)
      .describe('The cause, as one CamelCase word for programs.'),
    message: z.string().max(32768).describe('The cause, for people.'),
    lastTransitionTime: z.iso.datetime().describe('When the status last changed.'),
    observedGeneration: z.int().min(0).optional().describe('The metadata.generation that was judged.'),
  });
  return mapList(z.array(condition), 'type');
}
