// Turns zod's checks (`.min()`, `.regex()`, ...) into CRD keywords.
import { z } from 'zod';
import { addKeywords, MARKER, type MarkerDef } from '../mark.js';
import { SchemaError, type Schema } from '../openapi.js';
import type { Format } from '../validate/formats.js';
import { quotePattern, toRe2 } from '../validate/pattern.js';

type CheckDef = z.core.$ZodChecks['_zod']['def'] | MarkerDef;
type FormatDef = z.core.$ZodCheckStringFormatDef & Record<string, unknown>;

export const USE_A_RULE = 'use schema.rule() with CEL, or check it in a webhook or the controller';

/** zod's formats that the API server has too. The rest become their patterns. */
const SERVER_FORMATS: Record<string, Format> = {
  base64: 'byte',
  date: 'date',
  datetime: 'date-time',
  email: 'email',
  hostname: 'hostname',
  ipv4: 'ipv4',
  ipv6: 'ipv6',
  url: 'uri',
};

const INTEGER_RANGES: Record<string, [number, number]> = {
  int32: [-(2 ** 31), 2 ** 31 - 1],
  uint32: [0, 2 ** 32 - 1],
};

function addPattern(schema: Schema, pattern: string): void {
  if (schema.pattern === undefined) schema.pattern = pattern;
  else (schema.allOf ??= []).push({ pattern });
}

function addFormat(schema: Schema, def: FormatDef, path: string): void {
  if (def.format === 'starts_with') return addPattern(schema, `^${quotePattern(String(def.prefix))}`);
  if (def.format === 'ends_with') return addPattern(schema, `${quotePattern(String(def.suffix))}$`);
  if (def.format === 'includes') {
    const skipped = typeof def.position === 'number' ? `(?s)^.{${def.position},}` : '';
    return addPattern(schema, skipped + quotePattern(String(def.includes)));
  }
  if (def.format === 'url' && (def.protocol || def.hostname || def.normalize)) {
    throw new SchemaError(path, 'has URL options that a CRD lacks; use z.url().regex(/^https:/) or the like');
  }
  const format = SERVER_FORMATS[def.format];
  if (format) schema.format = format;
  const hasOwnPattern =
    (def.format === 'email' && def.pattern?.source !== z.regexes.email.source) ||
    (def.format === 'datetime' && typeof def.precision === 'number');
  if (def.format === 'datetime' && def.local) {
    throw new SchemaError(path, 'allows a time with no zone, which Kubernetes refuses; remove `local`');
  }
  if (format && !hasOwnPattern) return;
  if (!def.pattern)
    throw new SchemaError(path, `has the format ${def.format}, which a CRD lacks; ${USE_A_RULE}`);
  addPattern(schema, toRe2(def.pattern, path));
}

function addBound(schema: Schema, side: 'minimum' | 'maximum', value: number, inclusive: boolean): void {
  const flag = side === 'minimum' ? 'exclusiveMinimum' : 'exclusiveMaximum';
  const old = schema[side];
  const tighter = old === undefined || (side === 'minimum' ? value > old : value < old);
  if (!Number.isFinite(value) || !(tighter || (value === old && !inclusive))) return;
  schema[side] = value;
  if (inclusive) delete schema[flag];
  else schema[flag] = true;
}

function addLength(schema: Schema, min: number | undefined, max: number | undefined): void {
  const [low, high] =
    schema.type === 'array' ? (['minItems', 'maxItems'] as const) : (['minLength', 'maxLength'] as const);
  if (min !== undefined) schema[low] = Math.max(min, schema[low] ?? 0);
  if (max !== undefined) schema[high] = Math.min(max, schema[high] ?? Infinity);
}

function addCheck(schema: Schema, def: CheckDef, path: string): void {
  switch (def.check) {
    case MARKER:
      return addKeywords(schema, def.keywords);
    case 'greater_than':
      return addBound(schema, 'minimum', Number(def.value), def.inclusive);
    case 'less_than':
      return addBound(schema, 'maximum', Number(def.value), def.inclusive);
    case 'multiple_of':
      if (schema.multipleOf === undefined) schema.multipleOf = Number(def.value);
      else (schema.allOf ??= []).push({ multipleOf: Number(def.value) });
      return;
    case 'number_format': {
      if (def.format.startsWith('float')) return;
      schema.type = 'integer';
      schema.format = def.format === 'int32' ? 'int32' : 'int64';
      // The API server does not hold a value to its format's range.
      const [min, max] = INTEGER_RANGES[def.format] ?? [-Infinity, Infinity];
      addBound(schema, 'minimum', min, true);
      return addBound(schema, 'maximum', max, true);
    }
    case 'min_length':
      return addLength(schema, def.minimum, undefined);
    case 'max_length':
      return addLength(schema, undefined, def.maximum);
    case 'length_equals':
      return addLength(schema, def.length, def.length);
    case 'string_format':
      return addFormat(schema, def as FormatDef, path);
    case 'overwrite':
      throw new SchemaError(
        path,
        'rewrites its value (trim, toLowerCase, ...), which a CRD cannot; use a pattern, or a `default` webhook',
      );
    default:
      // These two only carry metadata, which is read from zod's registry.
      if (['describe', 'meta'].includes(def.check)) return;
      throw new SchemaError(path, `has a zod refinement, which a CRD cannot run; ${USE_A_RULE}`);
  }
}

/** Adds the checks of `type` to `schema`. A format such as `z.email()` is its own first check. */
export function addChecks(schema: Schema, type: z.core.$ZodType, path: string): void {
  const { def } = type._zod;
  const defs = [...('check' in def ? [def] : []), ...(def.checks ?? []).map((check) => check._zod.def)];
  for (const check of defs) addCheck(schema, check as CheckDef, path);
}
