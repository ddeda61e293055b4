// A structural schema has one type for each field, so a union is merged into one schema.
import { addKeywords } from '../mark.js';
import { canonical, childPath, NOTES, propertyOf, SchemaError, type Schema } from '../openapi.js';
import { quotePattern } from '../validate/pattern.js';

const DOCUMENTATION = ['description', 'title', 'example'];

function keywords(schema: Schema): string[] {
  return Object.keys(schema).filter((key) => !DOCUMENTATION.includes(key));
}

function isPlainEnum(schema: Schema): boolean {
  return schema.enum !== undefined && keywords(schema).every((key) => key === 'type' || key === 'enum');
}

function mergeEnums(options: Schema[]): Schema | undefined {
  const types = new Set(options.map(({ type }) => type));
  if (types.has('number')) types.delete('integer');
  if (types.size > 1 || !options.every(isPlainEnum)) return undefined;
  const { description } = options.find((option) => option.description) ?? {};
  const values = [...new Set(options.flatMap((option) => option.enum ?? []))];
  return { type: [...types][0], enum: values, ...(description && { description }) };
}

/** Each keyword binds only numbers or only strings, so the two sets can share one schema. */
function intOrString(integer: Schema, string: Schema, path: string): Schema {
  const { type: _integer, format: _width, ...forIntegers } = integer;
  const { type: _string, enum: words, ...forStrings } = string;
  if (
    [integer, string].some((option) => option['x-kubernetes-validations'] ?? option.allOf) ||
    integer.enum
  ) {
    throw new SchemaError(
      path,
      'is an int-or-string with too much on one side; keep to bounds and one pattern, and put schema.rule() around the union',
    );
  }
  if (string.format) {
    throw new SchemaError(
      path,
      'is an int-or-string with a format, which would refuse numbers; use a pattern',
    );
  }
  return {
    anyOf: [{ type: 'integer' }, { type: 'string' }],
    ...forIntegers,
    ...forStrings,
    ...(words && { pattern: `^(${words.map((word) => quotePattern(String(word))).join('|')})$` }),
    'x-kubernetes-int-or-string': true,
  };
}

function mergeField(variants: Schema[], everywhere: boolean, path: string): Schema {
  const [first = {}] = variants;
  const meaning = (schema: Schema): string => canonical({ ...schema, description: undefined });
  const merged = variants.every((variant) => meaning(variant) === meaning(first))
    ? first
    : mergeEnums(variants);
  if (!merged) {
    throw new SchemaError(
      path,
      'differs between the branches of its union; give it one schema, or two names',
    );
  }
  if (merged.default !== undefined && !everywhere) {
    throw new SchemaError(
      path,
      'has a default in only some branches of its union, and the API server would set it in all; make it optional, or nest it in an object',
    );
  }
  return merged;
}

function mergeObjects(options: Schema[], path: string, exclusive: boolean, discriminator?: string): Schema {
  if (
    options.some((option) =>
      keywords(option).some((key) => !['type', 'properties', 'required'].includes(key)),
    )
  ) {
    throw new SchemaError(
      path,
      'has a marker or free-form fields on a branch of its union; put them around the union',
    );
  }
  const names = [...new Set(options.flatMap((option) => Object.keys(option.properties ?? {})))];
  const properties = Object.fromEntries(
    names.map((name) => {
      const variants = options.flatMap((option) => propertyOf(option, name) ?? []);
      return [name, mergeField(variants, variants.length === options.length, childPath(path, name))];
    }),
  );
  const required = names.filter((name) => options.every((option) => option.required?.includes(name)));
  const branches = options.map((option): Schema => {
    const own = option.required?.filter((name) => !required.includes(name)) ?? [];
    const foreign = names.filter((name) => !propertyOf(option, name));
    const narrowed = Object.entries(option.properties ?? {})
      .filter(([name, field]) => field.enum?.length !== properties[name]?.enum?.length)
      .map(([name, field]): [string, Schema] => [name, { enum: field.enum }]);
    return {
      ...(narrowed.length > 0 && { properties: Object.fromEntries(narrowed) }),
      ...(own.length > 0 && { required: own }),
      ...(foreign.length > 0 && { not: { anyOf: foreign.map((name) => ({ required: [name] })) } }),
    };
  });
  return {
    type: 'object',
    properties,
    ...(required.length > 0 && { required }),
    [exclusive ? 'oneOf' : 'anyOf']: branches,
    [NOTES]: { discriminator },
  };
}

/** One schema for the values that match any of `options`, or exactly one of them if `exclusive`. */
export function mergeUnion(
  options: Schema[],
  path: string,
  exclusive: boolean,
  discriminator?: string,
): Schema {
  const [first] = options;
  if (first && options.length === 1) return first;
  const enumeration = mergeEnums(options);
  if (first && enumeration) return enumeration;
  if (first && options.every((option) => option.properties)) {
    return mergeObjects(options, path, exclusive, discriminator);
  }
  const [integer, string] = (['integer', 'string'] as const).map((type) => {
    const side = options.filter((option) => option.type === type);
    return side.length > 1 ? mergeEnums(side) : side[0];
  });
  if (integer && string && options.every(({ type }) => type === 'integer' || type === 'string')) {
    return intOrString(integer, string, path);
  }
  throw new SchemaError(
    path,
    'is a union that a CRD cannot hold; unite only literals, only objects, or z.int() with z.string()',
  );
}

/** A value is judged before it is known which branch it takes, so what protects one branch must protect all. */
export function keepNotes(merged: Schema | undefined, branch: Schema | undefined): void {
  if (!merged || !branch) return;
  const { sensitive, rights, destination } = branch[NOTES] ?? {};
  if (sensitive) addKeywords(merged, { [NOTES]: { sensitive } });
  if (rights) addKeywords(merged, { [NOTES]: { rights } });
  if (destination) addKeywords(merged, { [NOTES]: { destination } });
  keepNotes(merged.items ?? merged.additionalProperties, branch.items ?? branch.additionalProperties);
  for (const [name, field] of Object.entries(branch.properties ?? {}))
    keepNotes(propertyOf(merged, name), field);
}
