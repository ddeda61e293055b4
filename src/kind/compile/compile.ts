// Turns a zod schema into a structural CRD schema. What has no equal there is refused, never dropped.
import { z } from 'zod';
import { canonical, childPath, SchemaError, type Schema } from '../openapi.js';
import { addChecks, USE_A_RULE } from './checks.js';
import { keepNotes, mergeUnion } from './union.js';

type Type = z.core.$ZodType;
type Def = z.core.$ZodTypes['_zod']['def'];

// Wrappers such as .optional() count too. A lazy schema that makes a new one at each step ends here.
const MAX_DEPTH = 256;

const REMEDIES: Record<string, string> = {
  bigint: 'use z.int(), or a string',
  catch: 'use .default()',
  custom: USE_A_RULE,
  date: 'use z.iso.datetime()',
  intersection: 'use .extend()',
  map: 'use z.record()',
  null: 'use .nullable() on another type',
  pipe: 'transform the value in the controller',
  set: 'use schema.set(z.array(...))',
  transform: 'transform the value in the controller',
  tuple: 'use z.array(...).length(n), or an object',
};

function enumeration(values: unknown[], path: string): Schema {
  const present = values.filter((value) => value !== null);
  const types = new Set(present.map((value) => typeof value));
  const [type] = types;
  if (types.size !== 1 || !(type === 'string' || type === 'number' || type === 'boolean')) {
    throw new SchemaError(
      path,
      'has literals that a CRD cannot hold; use only strings, only numbers or only booleans',
    );
  }
  return {
    type: present.every(Number.isInteger) ? 'integer' : type,
    enum: present,
    ...(present.length < values.length && { nullable: true }),
  };
}

function isAnything(type: Type): boolean {
  return ['any', 'unknown'].includes(type._zod.def.type);
}

function object(shape: Record<string, Type>, path: string, parents: Type[], partial = false): Schema {
  const fields = Object.entries(shape);
  const required = fields.filter(([, field]) => !partial && !field._zod.optin).map(([name]) => name);
  return {
    type: 'object',
    properties: Object.fromEntries(
      fields.map(([name, field]) => [name, compile(field, childPath(path, name), parents)]),
    ),
    ...(required.length > 0 && { required }),
  };
}

function map(value: Type, path: string, parents: Type[]): Schema {
  if (isAnything(value)) return { type: 'object', 'x-kubernetes-preserve-unknown-fields': true };
  return { type: 'object', additionalProperties: compile(value, `${path}[*]`, parents) };
}

function record(def: z.core.$ZodRecordDef, path: string, parents: Type[]): Schema {
  const { type, enum: names, description: _, ...limits } = compile(def.keyType, path, parents);
  if (type === 'string' && names) {
    const partial = ('partial' in def && def.partial === true) || !def.keyType._zod.values;
    return object(
      Object.fromEntries(names.map((name) => [String(name), def.valueType])),
      path,
      parents,
      partial,
    );
  }
  if (type !== 'string' || Object.keys(limits).length > 0) {
    throw new SchemaError(
      path,
      `restricts its keys, which a CRD cannot; use z.string() keys, with a schema.rule() such as self.all(key, key.matches('^[a-z]+$'))`,
    );
  }
  return map(def.valueType, path, parents);
}

function withCatchall(def: z.core.$ZodObjectDef, path: string, parents: Type[]): Schema {
  const { shape, catchall } = def;
  if (!catchall || catchall._zod.def.type === 'never') return object(shape, path, parents);
  if (Object.keys(shape).length === 0) return map(catchall, path, parents);
  if (isAnything(catchall))
    return { ...object(shape, path, parents), 'x-kubernetes-preserve-unknown-fields': true };
  throw new SchemaError(
    path,
    'has both named fields and a catchall, which a CRD cannot; move the rest to a z.record() field',
  );
}

function defaultOf(def: { readonly defaultValue: unknown }, path: string): unknown {
  // zod calls a function default on each read.
  const value = def.defaultValue;
  if (value === undefined || value === null || canonical(value) !== canonical(def.defaultValue)) {
    throw new SchemaError(
      path,
      'has a default that is null or not constant; use a fixed value, or a `default` webhook',
    );
  }
  return value;
}

function union(def: z.core.$ZodUnionDef, path: string, parents: Type[]): Schema {
  const present = def.options.filter((option) => option._zod.def.type !== 'null');
  const options = present.map((option) => compile(option, path, parents));
  const nullable = present.length < def.options.length || options.some((option) => option.nullable);
  const discriminator = 'discriminator' in def ? String(def.discriminator) : undefined;
  const merged = mergeUnion(
    options.map(({ nullable: _, ...option }) => option),
    path,
    def.inclusive === false,
    discriminator,
  );
  for (const option of options) keepNotes(merged, option);
  return nullable ? { ...merged, nullable } : merged;
}

function base(type: Type, path: string, parents: Type[]): Schema {
  const def = type._zod.def as Def;
  if ('coerce' in def && def.coerce) {
    throw new SchemaError(
      path,
      'coerces its value, which a CRD cannot; use the plain type, or a `default` webhook',
    );
  }
  switch (def.type) {
    case 'string':
    case 'number':
    case 'boolean':
      return { type: def.type };
    case 'template_literal': {
      const schema: Schema = { type: 'string' };
      addChecks(schema, z.string().regex(type._zod.pattern ?? /^/), path);
      return schema;
    }
    case 'enum':
    case 'literal':
      return enumeration([...(type._zod.values ?? [])], path);
    case 'any':
    case 'unknown':
      return { 'x-kubernetes-preserve-unknown-fields': true };
    case 'array':
      return { type: 'array', items: compile(def.element, `${path}[*]`, parents) };
    case 'object':
      return withCatchall(def, path, parents);
    case 'record':
      return record(def, path, parents);
    case 'union':
      return union(def, path, parents);
    case 'optional':
    case 'nonoptional':
    case 'readonly':
      return compile(def.innerType, path, parents);
    case 'nullable':
      return { ...compile(def.innerType, path, parents), nullable: true };
    case 'default':
    case 'prefault':
      return { ...compile(def.innerType, path, parents), default: defaultOf(def, path) };
    case 'lazy':
      return compile(def.getter(), path, parents);
    default: {
      const what = def.type === 'pipe' ? 'transform' : def.type;
      throw new SchemaError(
        path,
        `is a zod ${what}, which a CRD cannot hold; ${REMEDIES[def.type] ?? 'use a JSON type'}`,
      );
    }
  }
}

/** The CRD schema of `type`, which stands at `path`. */
export function compile(type: Type, path: string, parents: Type[] = []): Schema {
  if (parents.includes(type) || parents.length > MAX_DEPTH) {
    throw new SchemaError(
      path,
      'is recursive, which a CRD cannot be; spell out a fixed depth, or use schema.freeForm()',
    );
  }
  const schema = base(type, path, [...parents, type]);
  addChecks(schema, type, path);
  const { description, title, examples, externalDocs } = z.globalRegistry.get(type) ?? {};
  if (description) schema.description = description;
  if (title) schema.title = title;
  if (externalDocs) schema.externalDocs = externalDocs;
  if (Array.isArray(examples) && examples.length > 0) schema.example = examples[0];
  return schema;
}
