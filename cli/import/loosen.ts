// A schema cut down to what `cdk8s import` turns into right code. A field that it would get wrong is loosened.
import { canonical, childPath, listed, type Schema } from '../../src/kind/openapi.js';
import { fitsEnum, isNormalized, propName, typeName } from './cdk8s-names.js';
import { fieldsOf, isOpen, itemsOf, requiredOf, valuesOf } from './schema.js';
import { literal } from './wire-types.js';

/** The prop of each field, or why it cannot have one. */
function propsOf(keys: readonly string[]): { props: Map<string, string>; refused: Map<string, string> } {
  const [props, refused] = [new Map<string, string>(), new Map<string, string>()];
  const owners = new Map<string, string>();
  for (const key of keys) {
    const prop = propName(key);
    const rival = prop === undefined ? undefined : owners.get(prop);
    if (prop === undefined) refused.set(key, `cdk8s has no prop for the key ${literal(key)}`);
    else if (rival === undefined) {
      owners.set(prop, key);
      props.set(key, prop);
    } else {
      for (const each of [rival, key]) refused.set(each, `${rival} and ${key} would be one prop`);
      props.delete(rival);
    }
  }
  return { props, refused };
}

const ownFields = ['apiVersion', 'kind', 'metadata'];

/** Works through one version of one kind. */
export class Loosener {
  /** Each is a field's path and what became of it. */
  readonly warnings: string[] = [];
  /** Whether the object can hold a null or a Date, or a top-level field that the generated class leaves out. */
  needsLossless = false;
  /** The enums that cdk8s cannot write, by name. Their fields take any value of the type. */
  readonly enums = new Map<string, (string | number)[]>();
  /** This version's types. Two fields may share one if their schemas are equal. */
  private readonly own = new Map<string, Schema>();

  /** `taken` has the names in use in the module, and gains this version's. */
  constructor(private readonly taken: Set<string>) {}

  /** The schema for cdk8s, the props that its class will have, and the top-level fields that get none. */
  root(
    schema: Schema,
    prefix: string,
    takesStatus: boolean,
  ): { schema: Schema; typed: string[]; others: Schema } {
    const fields = fieldsOf(schema).filter(([key]) => !ownFields.includes(key));
    const keys = new Set([...ownFields, 'status', ...fields.map(([key]) => key)]);
    const { props } = propsOf([...keys]);
    const isTyped = (key: string): boolean => {
      const prop = props.get(key);
      // The other fields go by their own names, so a prop must not have one of those.
      return key !== 'status' && prop !== undefined && (prop === key || !(keys.has(prop) || isOpen(schema)));
    };
    const typed = fields.filter(([key]) => isTyped(key));
    const others = fields.filter(([key]) => !isTyped(key) && (key !== 'status' || takesStatus));
    this.needsLossless ||= others.length > 0 || isOpen(schema);
    for (const [key] of others.filter(([key]) => key !== 'status'))
      this.warnings.push(
        `${childPath('', key)} goes by the API's own field names, as cdk8s has no prop for it`,
      );
    const required = requiredOf(schema).filter((key) => key !== 'status');
    return {
      schema: {
        ...this.struct(typed, props, required, prefix, ''),
        description: schema.description ?? undefined,
      },
      typed: typed.map(([key]) => props.get(key)!),
      others: { properties: Object.fromEntries(others), required },
    };
  }

  private struct(
    fields: readonly [string, Schema][],
    props: ReadonlyMap<string, string>,
    required: readonly string[],
    name: string,
    path: string,
  ): Schema {
    const properties = Object.fromEntries(
      fields.map(([key, field]) => [
        key,
        this.field(field, typeName(name, props.get(key)), childPath(path, key)),
      ]),
    );
    const kept = required.filter((key) => Object.hasOwn(properties, key) || (!path && key === 'metadata'));
    return { type: 'object', properties, required: kept.length > 0 ? kept : undefined };
  }

  private claim(name: string, schema: Schema): boolean {
    const earlier = this.own.get(name);
    const shape = (each: Schema): string => canonical({ ...each, description: undefined });
    if (earlier) return shape(earlier) === shape(schema);
    if (this.taken.has(name) || !isNormalized(name)) return false;
    this.taken.add(name);
    this.own.set(name, schema);
    return true;
  }

  private field(schema: Schema, name: string, path: string): Schema {
    const description = schema.description ?? undefined;
    const noted = (note: string): string => (description ? `${description}\n\n${note}` : note);
    const anything = (reason?: string): Schema => {
      this.needsLossless = true;
      if (!reason) return { description };
      const nested = /^(object|array)$/.test(schema.type ?? '') ? ", with the API's own field names" : '';
      this.warnings.push(`${path} takes any value${nested}, as ${reason}`);
      return { description: noted(`Takes any value${nested}.`) };
    };
    const clash = `its type cannot be named ${name}`;
    const { type } = schema;
    const fields = fieldsOf(schema);
    const values = valuesOf(schema);

    if (fields.length === 0 && !values && type !== 'array' && isOpen(schema) && (!type || type === 'object'))
      return anything();
    if (schema.nullable) return anything('it may be null');
    if (schema['x-kubernetes-int-or-string']) {
      if (!schema.anyOf?.[0]?.type) return { description };
      if (!this.claim(name, schema)) return anything(clash);
      return { description, anyOf: [{ type: 'integer' }, { type: 'string' }] };
    }
    if (type === 'string' && schema.format === 'date-time') return anything('it is a time: a Date, or text');
    if (fields.length > 0) {
      if (isOpen(schema)) return anything('it keeps fields that it does not name');
      const { props, refused } = propsOf(fields.map(([key]) => key));
      const [reason] = refused.values();
      if (reason !== undefined || !this.claim(name, schema)) return anything(reason ?? clash);
      return { ...this.struct(fields, props, requiredOf(schema), name, path), description };
    }
    if (values)
      return { type, description, additionalProperties: this.field(values, typeName(name), `${path}[*]`) };

    const choices = [...new Set<unknown>(schema.enum ?? [])].filter((each) => each !== null);
    if (/^(object|array)$/.test(type ?? '') && choices.length > 0)
      this.warnings.push(`${path} takes any ${type}, as cdk8s has no enum of those`);
    if (type === 'array')
      return { type, description, items: this.field(itemsOf(schema), typeName(name), `${path}[*]`) };
    if (type === 'object' || type === 'boolean' || choices.length === 0) return { type, description };
    const simple = choices.every((each) => typeof each === 'string' || typeof each === 'number');
    const isNamed = simple && this.claim(name, schema);
    if (isNamed && fitsEnum(choices)) return { type, description, enum: choices };
    if (isNamed) this.enums.set(name, choices);
    const all = listed(choices.map(literal));
    this.warnings.push(
      `${path} takes any ${type ?? 'value'}, as ${simple && !isNamed ? clash : 'cdk8s would leave out some of its choices'}`,
    );
    return { type, description: noted(`One of ${all}.`) };
  }
}
