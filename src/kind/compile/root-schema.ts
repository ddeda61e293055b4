import { z } from 'zod';
import { conditions } from '../common-types.js';
import { guardsOf, type Guard } from '../guards/guards.js';
import { canonical, childPath, SchemaError, type Rule, type Schema } from '../openapi.js';
import { judge } from '../validate/validate.js';
import { isTransition } from './cel-check.js';
import { compile } from './compile.js';
import { completeSchema } from './complete.js';

/** The schemas of one version of a kind. */
export interface Schemas {
  /** What the CRD holds. */
  readonly root: Schema;
  /** The same, with `metadata` left alone. */
  readonly object: Schema;
  /** The same, with `status` left alone too. */
  readonly body: Schema;
  readonly status: Schema;
  /** The rights that its fields demand of their writers. */
  readonly guards: readonly Guard[];
}

export interface SchemaProps {
  readonly description?: string;
  readonly spec: z.ZodType;
  readonly status?: z.ZodType;
  readonly rules?: readonly Rule[];
}

function compileObject(type: z.ZodType, path: string): Schema {
  const schema = compile(type, path);
  if (schema.type !== 'object' || schema.nullable)
    throw new SchemaError(path, 'is not an object; use z.object()');
  return schema;
}

/** What every kind's status has. */
export function standardStatusFields(): Record<
  'observedGeneration' | 'conditions' | 'childKinds' | 'opkit',
  Schema
> {
  const standard = {
    observedGeneration: compile(
      z
        .int()
        .min(-1)
        .describe('The metadata.generation that this status describes, or -1 before the first pass.'),
      '',
    ),
    conditions: compile(conditions().describe('The latest observations, one of each type.'), ''),
  };
  const childKinds = compile(
    z.array(z.string().max(320)).max(256).describe('The kinds of which it has children.'),
    '',
  );
  const opkit: Schema = {
    type: 'object',
    description: "The runtime's own records: why it is not ready, and which Jobs have ended.",
    'x-kubernetes-preserve-unknown-fields': true,
  };
  return { ...standard, childKinds, opkit };
}

function compileStatus(type: z.ZodType = z.object({})): Schema {
  const own = compileObject(type, 'status');
  if (own.additionalProperties) throw new SchemaError('status', 'is a map; use z.object()');
  const [required] = own.required ?? [];
  if (required !== undefined) {
    throw new SchemaError(
      childPath('status', required),
      'is required, so a failure could not be reported before it is known; add .optional()',
    );
  }
  const standard = standardStatusFields();
  for (const [name, field] of Object.entries(standard)) {
    const given = own.properties?.[name];
    // A schema that declares the generation itself cannot know of the -1.
    const standardised = { description: field.description, ...(given?.minimum === 0 && { minimum: -1 }) };
    if (!given || canonical({ ...given, ...standardised }) === canonical(field)) continue;
    throw new SchemaError(`status.${name}`, 'is one that every kind has, with a fixed schema; remove it');
  }
  return {
    description: 'What was last observed.',
    ...own,
    properties: { ...own.properties, ...standard },
  };
}

/** Whether an empty object is sure to pass. Only the API server can tell that of a CEL rule. */
function acceptsEmpty(spec: Schema): boolean {
  const hasRules = spec['x-kubernetes-validations']?.some(
    ({ rule, optionalOldSelf }) => optionalOldSelf || !isTransition(rule),
  );
  return !hasRules && judge(spec, {}, 'spec', true).issues.length === 0;
}

export function compileSchemas(props: SchemaProps): Schemas {
  const spec: Schema = { description: 'What is wanted.', ...compileObject(props.spec, 'spec') };
  const status = compileStatus(props.status);
  // Either way a stored object always has a spec, and the defaults inside it.
  if (spec.default === undefined && acceptsEmpty(spec)) spec.default = {};
  const root: Schema = {
    type: 'object',
    ...(props.description && { description: props.description }),
    properties: {
      apiVersion: { type: 'string' },
      kind: { type: 'string' },
      metadata: { type: 'object' },
      spec,
      status,
    },
    ...(spec.default === undefined && { required: ['spec'] }),
    ...(props.rules?.length && { 'x-kubernetes-validations': [...props.rules] }),
  };
  completeSchema(root);
  return schemasOf(root);
}

export function schemasOf(root: Schema): Schemas {
  const { spec, status = {} } = root.properties ?? {};
  const object = { ...root, properties: { apiVersion: {}, kind: {}, ...root.properties, metadata: {} } };
  const body = { ...root, properties: { ...object.properties, status: {} } };
  return { root, object, status, body, guards: spec ? guardsOf(root) : [] };
}
