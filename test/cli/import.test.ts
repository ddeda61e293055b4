import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import ts from 'typescript';
import { beforeEach, expect, test } from 'vitest';
import { parse, stringify } from 'yaml';
import { cdk8sImport } from '../../cli/import/cdk8s-import.js';
import { importInto } from '../../cli/import/import.js';
import { readCrds } from '../../cli/import/read-crds.js';
import { typeOf } from '../../cli/import/wire-types.js';
import { packageRoot } from '../../cli/package.js';
import { pins } from '../../scripts/foreign-crds.js';
import { freshClone, sh } from '../package/shell.js';
import { serveFiles } from '../support/file-server.js';
import { pinned } from '../support/foreign-crds.js';
import { filesOf, newProject, quiet, read, scratch, useSource, write } from './support.js';

let root: string;
beforeEach(async () => {
  quiet();
  root = await newProject();
});

const object = (properties: object, more = {}) => ({ type: 'object', properties, ...more });
const schema = object(
  {
    spec: object(
      {
        disk_size: { 'x-kubernetes-int-or-string': true, anyOf: [{ type: 'integer' }, { type: 'string' }] },
        on: { type: 'boolean', default: true, description: 'Matches */*.' },
        config: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true },
      },
      { required: ['disk_size', 'on'] },
    ),
    status: object({
      phase: { type: 'string', enum: ['Up', 'Down'] },
      peers: { type: 'array', items: { type: 'string', nullable: true } },
      counts: { type: 'object', additionalProperties: { type: 'integer' } },
    }),
  },
  { required: ['spec', 'status'] },
);

function crd(kind: string, spec = {}) {
  const plural = `${kind.toLowerCase()}s`;
  const version = (name: string, served: boolean, storage: boolean) => ({
    name,
    served,
    storage,
    schema: { openAPIV3Schema: schema },
  });
  return {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: `${plural}.db.example.org`, uid: '1', resourceVersion: '2' },
    spec: {
      group: 'db.example.org',
      names: { kind, plural },
      scope: 'Namespaced',
      conversion: { strategy: 'Webhook' },
      versions: [
        version('v1alpha1', false, false),
        version('v1beta1', true, false),
        version('v1', true, true),
      ],
      ...spec,
    },
    status: { storedVersions: ['v1'] },
  };
}

const text = (...objects: object[]) =>
  objects.map((each) => stringify(each, { version: '1.1' })).join('---\n');
const file = (...objects: object[]) => join(scratch({ 'crds.yaml': text(...objects) }), 'crds.yaml');

test('a controller can own and watch what is imported, with its status typed', async () => {
  const server = await serveFiles({ '/crds.yaml': text(crd('Backup', { scope: 'Cluster' })) });
  await importInto(root, [file(crd('Database'), crd('Unwanted'))], ['Database']);
  await importInto(root, [`${server.url}/crds.yaml`], []);

  expect(
    read(root, 'imports/_cdk8s-db.example.org.ts').match(/(?<=^export class )\w+(?= extends ApiObject)/gm),
  ).toEqual(['Backup', 'BackupV1Beta1', 'Database', 'DatabaseV1Beta1']);
  expect(read(root, 'imports/db.example.org.kinds.ts')).toMatch(
    /const Backup = [^;]*version: "v1",[^;]*plural: "backups",\s+scope: "Cluster"/,
  );
  const kept = parse(read(root, 'imports/crds/databases.db.example.org.yaml'));
  expect([kept.metadata, kept.status, kept.spec.conversion]).toEqual([
    { name: 'databases.db.example.org' },
    undefined,
    undefined,
  ]);

  write(root, {
    'use.ts': `
      import { access, ConfigMap, defineController } from 'cdk8s-operator-kit';
      import { Manifest } from 'cdk8s-operator-kit/constructs';
      import { Database as Construct } from './imports/db.example.org.js';
      import { Backup, Database, DatabaseV1Beta1 } from './imports/db.example.org.kinds.js';
      defineController(ConfigMap, {
        owns: [Database, DatabaseV1Beta1],
        uses: { backups: access(Backup, 'read') },
        render(scope, _self, { backups }, pass) {
          new Construct(scope, 'a', { spec: { diskSize: null!, on: true } });
          new Manifest(scope, 'b', Database, { metadata: {}, spec: { disk_size: '1Gi', config: { a: 1 } } });
          // @ts-expect-error A required field is missing.
          new Manifest(scope, 'c', Database, { metadata: {}, spec: {} });
          pass.child(Database, 'b')?.status?.phase satisfies 'Up' | 'Down' | undefined;
          backups.get('b')?.status?.counts?.a satisfies number | undefined;
          // @ts-expect-error An item may be null.
          backups.get('b')?.status?.peers?.[0] satisfies string | undefined;
          // @ts-expect-error There is no such field.
          backups.get('b')?.status?.phaze;
        },
      });`,
  });
  useSource(root);
  const { options } = ts.parseJsonConfigFileContent(JSON.parse(read(root, 'tsconfig.json')), ts.sys, root);
  const program = ts.createProgram([join(root, 'use.ts')], {
    ...options,
    typeRoots: ['node_modules/@types'],
  });
  const problems = program
    .getSourceFiles()
    .filter(({ fileName }) => fileName.startsWith(root))
    .flatMap((source) => [
      ...program.getSyntacticDiagnostics(source),
      ...program.getSemanticDiagnostics(source),
    ]);
  expect(problems.map(({ messageText }) => ts.flattenDiagnosticMessageText(messageText, '\n'))).toEqual([]);

  const before = filesOf(root);
  write(root, { 'imports/db.example.org.ts': '', 'imports/db.example.org.kinds.ts': '' });
  await importInto(root, [], []);
  expect(filesOf(root)).toEqual(before);
});

test.each([
  [{ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'a' } }, [], 'Found no CustomResourceDefinition'],
  [crd('Database'), ['Databse'], '--kind Databse is not there; choose from Database'],
  [crd('Database', { group: '../up' }), [], /crds.yaml:1: spec.group: must be a lower-case domain/],
  [crd('Database', { versions: [] }), [], 'spec.versions: must hold a version'],
  [{ ...crd('Database'), apiVersion: 'apiextensions.k8s.io/v1beta1' }, [], 'get a newer release'],
])('bad input %# is refused, and changes nothing', async (input, kinds, message) => {
  const before = filesOf(root);
  await expect(importInto(root, [file(input)], kinds)).rejects.toThrow(message);
  expect(filesOf(root)).toEqual(before);
});

test('with --ship a CRD is a kind of its own, within what kubectl apply takes, and stays so', async () => {
  const long = { type: 'string', description: 'a'.repeat(1000) };
  const deep = object(Object.fromEntries(Array.from({ length: 300 }, (_, at) => [`f${at}`, long])));
  const openAPIV3Schema = object({ spec: object({ a: long, deep }) });
  const single = crd('Database', {
    versions: [{ name: 'v1', served: true, storage: true, schema: { openAPIV3Schema } }],
  });
  await expect(importInto(root, [file(crd('Database'))], [], true)).rejects.toThrow(
    'its versions need converting',
  );
  await importInto(root, [file(single)], []);
  await importInto(root, [file(single)], [], true);
  await importInto(root, [file(single, crd('Backup'))], []);

  // A test that installs imports/crds would otherwise replace the chart's.
  expect(readdirSync(join(root, 'imports/crds'))).toEqual(['backups.db.example.org.yaml']);
  useSource(root);
  const { Database, Backup } = await import(join(root, 'imports/db.example.org.kinds.ts'));
  expect(Backup.crd).toBeUndefined();
  const { metadata, spec } = Database.crd();
  expect([metadata.annotations, spec.conversion]).toEqual([undefined, undefined]);
  expect(JSON.stringify(spec).length).toBeLessThan(250_000);
  expect(spec.versions[0].schema.openAPIV3Schema.properties).toMatchObject({
    spec: { properties: { a: long } },
    status: { properties: { conditions: { type: 'array' } } },
  });
});

test('a file that cdk8s import wrote alone is not replaced', async () => {
  write(root, { 'imports/db.example.org.ts': 'export class Other {}' });
  await expect(importInto(root, [file(crd('Database'))], [])).rejects.toThrow('would be lost');
});

test("any text in a schema's names, descriptions and choices stays text", () => {
  const pieces = fc.constantFrom(
    '*/',
    '/',
    '*',
    '"',
    '\\',
    '\n',
    '\r',
    '\u2028',
    '`',
    '${',
    'a',
    '-',
    '1',
    'é',
  );
  const anyText = fc.string({ unit: pieces });
  fc.assert(
    fc.property(anyText, anyText, anyText, (name, description, choice) => {
      const code = `type T = ${typeOf(object({ [name]: { type: 'string', description, enum: [choice] } }) as any)};`;
      const source: any = ts.createSourceFile('a.ts', code, ts.ScriptTarget.Latest);
      expect(source.parseDiagnostics).toEqual([]);
      expect(source.statements).toHaveLength(1);
      const members = source.statements[0].type.members.map((each: any) => [
        each.name.text,
        each.type.literal.text,
      ]);
      expect(members).toEqual([[name, choice]]);
    }),
    { seed: 1, numRuns: 300 },
  );
});

test('a long CRD that ends with a status, as controller-gen writes it, imports', async () => {
  const fields = Array.from({ length: 300 }, (_, at) => [
    `f${at}`,
    { type: 'string', description: 'a'.repeat(500) },
  ]);
  const versions = [
    { name: 'v1', served: true, schema: { openAPIV3Schema: object(Object.fromEntries(fields)) } },
  ];
  const [found] = await readCrds([file(crd('Database', { versions }))]);
  expect(found.spec.versions).toEqual(versions);
});

test("cdk8s.yaml gains one entry for a group, and the user's text and other imports stay", async () => {
  const mine = '# Mine.\nlanguage: typescript\nimports:\n  - k8s # pinned later\n';
  write(root, { 'cdk8s.yaml': mine, 'imports/k8s.ts': 'theirs' });
  await importInto(root, [file(crd('Database'))], []);
  expect(read(root, 'cdk8s.yaml')).toBe(`${mine}  - _cdk8s:=imports/schemas/db.example.org.yaml\n`);

  // This release has nothing to mend, and is not served yet.
  const versions = [{ name: 'v1', served: false, storage: true, schema: { openAPIV3Schema: object({}) } }];
  await importInto(root, [file(crd('Database', { versions }))], []);
  expect(read(root, 'cdk8s.yaml')).toBe(`${mine}  - imports/schemas/db.example.org.yaml\n`);
  expect(read(root, 'imports/db.example.org.ts')).toContain('class Database extends ApiObject');
  expect(Object.keys(filesOf(root)).filter((path) => path.includes('_cdk8s'))).toEqual([]);
  expect(read(root, 'imports/k8s.ts')).toBe('theirs');
});

test('in a fresh clone of this repository, plain cdk8s import writes the committed classes', async (context) => {
  const foreign = [pins['eck-2.13.0'], pins.ServiceMonitor];
  const texts = await Promise.all(foreign.map(async (pin) => [`/${pin.path}`, await pinned(context, pin)]));
  const mirror = await serveFiles(Object.fromEntries(texts));
  const clone = await freshClone();
  // Past the server's redirect, which is relative: cdk8s follows only whole URLs.
  const config = read(clone, 'cdk8s.yaml').replaceAll(
    'https://raw.githubusercontent.com',
    `${mirror.url}/blob`,
  );
  expect(config).not.toContain('https:');
  write(clone, { 'cdk8s.yaml': config });
  await sh('rm imports/*.*.ts', { cwd: clone });

  await cdk8sImport(clone);
  // They gain their descriptions, and ECK's gains its earlier version at the end.
  const described = ['imports/elasticsearch.k8s.elastic.co.ts', 'imports/monitoring.coreos.com.ts'];
  expect(await sh('git status --porcelain imports', { cwd: clone })).toBe(
    described.map((path) => ` M ${path}\n`).join(''),
  );
  for (const path of described) {
    const code = (folder: string) =>
      read(folder, path)
        .replace(/\/\*\*[^]*?\*\/\s*/g, '')
        .trim();
    expect(code(clone).slice(0, code(packageRoot).length)).toBe(code(packageRoot));
  }
});
