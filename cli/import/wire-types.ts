// TypeScript for a CRD's schema, with the API's own field names. The types of `cdk8s import` rename fields and
// leave status out, so they describe what a chart writes and not what a controller reads.
import type { Schema } from '../../src/kind/openapi.js';
import { stringify } from '../../src/util/exact-json.js';
import { fieldsOf, isOpen, itemsOf, requiredOf, valuesOf } from './schema.js';

export const banner = '// Written by opkit import. Do not edit.\n';

/** A value as TypeScript, on one line whatever it holds. */
export function literal(value: unknown): string {
  return stringify(value).replace(/[\u2028\u2029]/g, (each) => `\\u${each.charCodeAt(0).toString(16)}`);
}

export function docComment(text: unknown, indent = ''): string {
  if (typeof text !== 'string' || !text.trim()) return '';
  const lines = text
    .trim()
    .replaceAll('*/', '*\\/')
    .split(/\r\n|[\r\n\u2028\u2029]/);
  if (lines.length === 1) return `${indent}/** ${lines.join('')} */\n`;
  return `${indent}/**\n${lines.map((line) => `${`${indent} * ${line}`.trimEnd()}\n`).join('')}${indent} */\n`;
}

const objectMeta = "Partial<import('cdk8s-operator-kit').KubeObject['metadata']>";

/** controller-gen gives a template's `metadata` no fields. As a map of anything, it would fit no built-in type. */
function isObjectMeta(field: Schema, parent: Schema): boolean {
  const isBare = field.type === 'object' && !field.nullable && !field.properties && !valuesOf(field);
  return isBare && Boolean(parent['x-kubernetes-embedded-resource'] || parent.properties?.spec);
}

/** A line for each field that the schema names. */
export function membersOf(schema: Schema, inner: string): string {
  const required = new Set(requiredOf(schema));
  // A Pod's host alias has required it only since Kubernetes 1.31, and a built-in Pod spec must still fit.
  if (schema.properties?.hostnames) required.delete('ip');
  const fields = fieldsOf(schema).map(([name, field]) => {
    const key = /^[A-Za-z_$][\w$]*$/.test(name) ? name : literal(name);
    const type = name === 'metadata' && isObjectMeta(field, schema) ? objectMeta : typeOf(field, inner);
    // One type serves reading and writing, so a field with a default is optional.
    const mark = required.has(name) ? '' : '?';
    // An object that leaves out a field such as `toString` still has Object's.
    const inherited =
      mark && name in Object.prototype && !name.startsWith('__') ? ` | {}[${literal(name)}]` : '';
    return `${docComment(field.description, inner)}${inner}${key}${mark}: ${type}${inherited};\n`;
  });
  return fields.join('');
}

function objectType(schema: Schema, indent: string): string {
  const inner = `${indent}  `;
  const [members, values] = [membersOf(schema, inner), valuesOf(schema)];
  if (!members) return `{ [key: string]: ${values ? typeOf(values, indent) : 'unknown'} }`;
  return `{\n${members}${isOpen(schema) ? `${inner}[key: string]: unknown;\n` : ''}${indent}}`;
}

function nonNullType(schema: Schema, indent: string): string {
  if (schema['x-kubernetes-int-or-string']) return 'number | string';
  const choices = schema.type === 'array' || schema.type === 'object' ? [] : (schema.enum ?? []);
  if (choices.length > 0 && choices.every((choice) => choice === null || typeof choice !== 'object')) {
    return [...new Set(choices.map(literal))].join(' | ');
  }
  switch (schema.type) {
    case 'string':
    case 'boolean':
    case 'number':
      return schema.type;
    case 'integer':
      return 'number';
    case 'array':
      return `(${typeOf(itemsOf(schema), indent)})[]`;
    case 'object':
      return objectType(schema, indent);
    default:
      return 'unknown';
  }
}

export function typeOf(schema: Schema, indent = ''): string {
  return `${nonNullType(schema, indent)}${schema.nullable ? ' | null' : ''}`;
}
