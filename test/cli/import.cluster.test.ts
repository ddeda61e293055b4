import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { Testing } from 'cdk8s';
import { defineController, defineOperator } from 'cdk8s-operator-kit';
import { Manifest } from 'cdk8s-operator-kit/constructs';
import ts from 'typescript';
import { expect, test } from 'vitest';
import { cdk8sImport } from '../../cli/import/cdk8s-import.js';
import { importInto } from '../../cli/import/import.js';
import { readCrds } from '../../cli/import/read-crds.js';
import { newerFields } from '../../scripts/newer-fields.js';
import { Site, workspace } from '../runtime/fixtures.js';
import { installOperator, startOperator, writesOf } from '../support/operator.js';
import { usePlane } from '../support/plane.js';
import { awkwardCrds } from './awkward-crds.js';
import { filesOf, newProject, quiet, read, scratch, useSource, write } from './support.js';
import { codeFor } from './typed-value.js';

const plane = usePlane({ audit: true, controllerManager: false });
const samples = 'test/cli/fixtures/import';
const { crds, cases } = awkwardCrds(Number(process.env.OPKIT_SEED ?? 1));
const sample = (group: string, kind: string, spec: object) =>
  cases.push({ apiVersion: `${group}.example.com/v1`, kind, body: { spec } });
sample('mixed', 'Mixer', { since: '1970-01-01T00:00:00Z', size: 1, extra: 2, values: { limits: null } });
sample('arrenum2', 'Gate', {});
sample('sym', 'Filter', { op: '>=', event: '', action: 'Keep', build: 'a', clusterIP: 'b', 'x-mode': 'c' });
sample('free', 'Blob', { a: 1 });
sample('key', 'Lamp', { '@type': 'a' });
sample('dns', 'Record', { host: 'a' });
sample('lower', 'meter', { host: 'a' });
sample('spell', 'Relay', { retry_limit: 1, retryLimit: 3 });

let root: string;
let warnings: string[];
const load = (name: string) => import(join(root, `imports/${name}.ts`));

plane.beforeAll(async () => {
  const stderr = quiet();
  root = await newProject();
  const folder = scratch({ 'crds.json': JSON.stringify({ apiVersion: 'v1', kind: 'List', items: crds }) });
  await importInto(root, [folder, samples], []);
  warnings = stderr.mock.calls.map(([line]) => line);
  useSource(root);
  // The copies, so that they too are shown to be CRDs that the API server accepts.
  await plane.installCrds(...(await readCrds([join(root, 'imports/crds')])));
});

test('each valid value type-checks, and passes unchanged through the class and the handle', async () => {
  const { options } = ts.parseJsonConfigFileContent(JSON.parse(read(root, 'tsconfig.json')), ts.sys, root);
  const settings = { ...options, typeRoots: ['node_modules/@types'] };
  const groups = [...new Set(cases.map(({ apiVersion }) => apiVersion.split('/')[0]))];
  const declared = ts.createProgram(
    groups.map((group) => join(root, `imports/${group}.ts`)),
    settings,
  );
  const checker = declared.getTypeChecker();
  const code = [
    `import { Testing } from 'cdk8s';`,
    `import { Manifest } from 'cdk8s-operator-kit/constructs';`,
    ...groups.flatMap((group, index) => [
      `import * as c${index} from './imports/${group}.js';`,
      `import * as h${index} from './imports/${group}.kinds.js';`,
    ]),
    `export const made: unknown[][] = [];`,
  ];
  const plurals: string[] = [];
  for (const { apiVersion, kind, body } of cases) {
    const [group] = apiVersion.split('/');
    const index = groups.indexOf(group);
    const find = async (module: string) =>
      Object.entries<any>(await load(module)).find(
        ([, each]) => (each.GVK ?? each).kind === kind && (each.GVK ?? each).apiVersion === apiVersion,
      )!;
    const [[name], [handle, { plural }]] = [await find(group), await find(`${group}.kinds`)];
    plurals.push(plural);
    const module = checker.getSymbolAtLocation(declared.getSourceFile(join(root, `imports/${group}.ts`))!)!;
    const [signature] = checker
      .getTypeOfSymbol(checker.tryGetMemberInModuleExports(name, module)!)
      .getConstructSignatures();
    const object = { metadata: { name: 'x' }, ...body };
    const props = codeFor(checker, `c${index}`, signature.getTypeParameterAtPosition(2), object);
    const plain = codeFor(checker, '', undefined, object);
    code.push(
      `made.push([new c${index}.${name}(Testing.chart(), 'x', ${props}).toJson(), c${index}.${name}.manifest(${props}),`,
      `  new Manifest(Testing.chart(), 'x', h${index}.${handle}, ${plain}).toJson()]);`,
    );
  }
  write(root, { 'use.ts': code.join('\n') });

  const host = ts.createCompilerHost(settings);
  const program = ts.createProgram([join(root, 'use.ts')], settings, {
    ...host,
    getSourceFile: (name, ...rest) => declared.getSourceFile(name) ?? host.getSourceFile(name, ...rest),
  });
  const problems = program
    .getSourceFiles()
    .filter(({ fileName }) => fileName.startsWith(root))
    .flatMap((file) => [...program.getSyntacticDiagnostics(file), ...program.getSemanticDiagnostics(file)]);
  expect(ts.formatDiagnostics(problems, host)).toBe('');

  const { made } = await import(join(root, 'use.ts'));
  // As entries, or a field named `constructor` would be compared as the object's type.
  const sorted = (value: unknown) =>
    JSON.stringify(value, (_key, each) =>
      each && typeof each === 'object' && !Array.isArray(each)
        ? Object.keys(each)
            .sort()
            .map((key) => [`${key}:`, each[key]])
        : each,
    );
  for (const [index, { apiVersion, kind, body }] of cases.entries()) {
    const wanted = { apiVersion, kind, metadata: { name: 'x' }, ...body };
    expect(made[index].map(sorted)).toEqual([wanted, wanted, wanted].map(sorted));
    const path = `/apis/${apiVersion}/namespaces/default/${plurals[index]}?dryRun=All&fieldValidation=Strict`;
    await plane.request('POST', path, made[index][0]);
  }
});

test('just the fields that cdk8s cannot express are loosened, each with a warning', async () => {
  const ofSamples = warnings.filter((line) => !/^Warning: p\d+s\./.test(line));
  expect(ofSamples.map((line) => line.replace(/.* in the class /, '')).sort()).toEqual([
    'Filter, spec.action takes any string, as cdk8s would leave out some of its choices',
    'Filter, spec.event takes any string, as cdk8s would leave out some of its choices',
    'Filter, spec.op takes any string, as cdk8s would leave out some of its choices',
    'Gate, spec.modes takes any array, as cdk8s has no enum of those',
    `Lamp, spec takes any value, with the API's own field names, as cdk8s has no prop for the key "@type"`,
    "Mixer, spec takes any value, with the API's own field names, as it keeps fields that it does not name",
    "Relay, spec takes any value, with the API's own field names, as retry_limit and retryLimit would be one prop",
  ]);
  const { FilterSpecAction, FilterSpecOp, FilterSpecEvent } = await load('sym.example.com');
  expect(FilterSpecAction).toEqual({ KEEP: 'keep', Keep: 'Keep', DROP: 'drop', Drop: 'Drop' });
  expect(Object.values(FilterSpecOp)).toEqual(['=', '!=', '=~', '!~', '<', '>=']);
  expect(FilterSpecEvent.EMPTY).toBe('');
  expect((await load('lower.example.com')).Meter.GVK.kind).toBe('meter');
  const { Mixer } = await load('mixed.example.com');
  const mixer = new Mixer(Testing.chart(), 'x', { spec: { since: new Date(0) } });
  expect(mixer.toJson().spec).toEqual({ since: '1970-01-01T00:00:00.000Z' });
});

test('plain cdk8s import writes the same classes', async () => {
  const before = filesOf(root);
  const generated = Object.keys(before).filter((path) => before[path].startsWith('// generated by cdk8s'));
  expect(generated).toEqual(
    expect.arrayContaining(['imports/lower.example.com.ts', 'imports/_cdk8s-dns.example.com.ts']),
  );
  for (const path of generated) rmSync(join(root, path));
  await cdk8sImport(root);
  expect(filesOf(root)).toEqual(before);
});

test('a null reaches a child, is written once, and is put back after a hand edit', async () => {
  const [{ Mixer: Class }, { Mixer }] = [
    await load('mixed.example.com'),
    await load('mixed.example.com.kinds'),
  ];
  const spec = { values: { limits: null, keep: 1 } };
  const controller = defineController(Site, {
    owns: [Mixer],
    render(scope) {
      new Class(scope, 'a', { metadata: { name: 'a' }, spec });
      new Manifest(scope, 'b', Mixer, { metadata: { name: 'b' }, spec });
    },
  });
  const operator = defineOperator({ name: 'nulls', controllers: [controller] });
  const account = await installOperator(plane, operator);
  const { create, patch, get } = await workspace(plane);
  const specs = async () => (await get(Mixer, '')).items.map((item: any) => item.spec);
  const first = await startOperator(plane, operator, account);
  await create(Site, 'site', { spec: {} });
  await expect.poll(specs).toEqual([spec, spec]);
  await first.settled();
  await first.stop();
  const writes = await writesOf(plane, account);
  await (await startOperator(plane, operator, account)).settled();
  expect(await writesOf(plane, account)).toEqual(writes);

  await patch(Mixer, 'a', { spec: { values: { limits: 1 } } });
  // In a merge patch, null removes the field.
  await patch(Mixer, 'b', { spec: { values: { limits: null } } });
  await expect.poll(specs).toEqual([spec, spec]);
});

test("the built-in kinds' types have every field that the API server has", async (context) => {
  const committed = readFileSync('src/kube/newer-fields.ts', 'utf8');
  context.skip(
    !committed.includes(`Kubernetes ${plane.version.split('.', 2).join('.')} `),
    'another version',
  );
  expect(committed).toBe(await newerFields(plane));
});
