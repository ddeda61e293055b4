import { resolve } from 'node:path';
import ts from 'typescript';
import { beforeAll, expect, test } from 'vitest';
import { bodyType } from '../../cli/import/descriptors.js';
import { typeOf } from '../../cli/import/wire-types.js';
import { defineKind, schema, z } from '../../src/index.js';
import { compile } from '../../src/kind/compile/compile.js';
import { definitions } from '../../src/kind/k8s/definitions.js';
import { schemasIn } from '../../src/kind/openapi.js';

const pathOf = (name: string) => resolve(`test/kind/fixtures/${name}.ts`);

/** The type of kubebuilder's CronJob, once imported. controller-gen leaves each `metadata` without fields. */
function imported() {
  const spec = z.object({ job: schema.k8s('JobTemplateSpec') });
  const status = z.object({ runs: z.int().optional() });
  const [version] = defineKind({ group: 'a.b', version: 'v1', kind: 'A', spec, status }).crd().spec.versions;
  for (const [each] of schemasIn(version.schema!.openAPIV3Schema as object)) {
    if (each.properties?.metadata) each.properties.metadata = { type: 'object' };
    if (each.type === 'string') delete each.enum;
  }
  return `export type Imported = ${bodyType(version)};`;
}

/** For each built-in type: what its schema takes is of its TypeScript type, and has no other field. */
function agreement() {
  const lines = Object.keys(definitions()).map((name, index) => {
    const whole = compile(schema.k8s(name as 'Pod'), '');
    // The types inside it have their own lines.
    for (const [each, depth] of schemasIn(whole))
      if (depth > 0 && each.type === 'object' && !each.additionalProperties) delete each.type;
    // kubernetes-types spells the keys of this one in camel case.
    const keys = name === 'JSONSchemaProps' ? 'never' : `keyof T${index}`;
    const type = typeOf(whole as object).replace(/\bunknown\b/g, 'any');
    return `type T${index} = ${type}; null! as T${index} satisfies K8s<'${name}'>; null! as ${keys} satisfies keyof K8s<'${name}'>;`;
  });
  return `import type { K8s } from 'cdk8s-operator-kit';\n${lines.join('\n')}`;
}

let problemsIn: (name: string) => string;

beforeAll(() => {
  const made = new Map([
    [pathOf('imported'), imported()],
    [pathOf('agreement'), agreement()],
  ]);
  const { config } = ts.readConfigFile('tsconfig.json', ts.sys.readFile);
  const { options } = ts.parseJsonConfigFileContent(config, ts.sys, resolve('.'));
  const host = ts.createCompilerHost(options);
  host.readFile = (path) => made.get(path) ?? ts.sys.readFile(path);
  host.fileExists = (path) => made.has(path) || ts.sys.fileExists(path);
  const program = ts.createProgram(['types', 'values', 'agreement'].map(pathOf), options, host);
  problemsIn = (name) =>
    ts.formatDiagnostics(ts.getPreEmitDiagnostics(program, program.getSourceFile(pathOf(name))), host);
});

test('paths, inputs and converters are type-checked', () => expect(problemsIn('types')).toBe(''));

test('values from schemas, imported kinds and the cache fit Manifest and create', () =>
  expect(problemsIn('values')).toBe(''));

test('the schema of each built-in type agrees with its TypeScript type', () =>
  expect(problemsIn('agreement')).toBe(''));
