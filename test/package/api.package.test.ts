// The public API, as a user's compiler sees it: the packed declarations, behind the exports map.
import { cpSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import ts from 'typescript';
import { beforeAll, expect, inject, test } from 'vitest';
import { scratch } from '../cli/support.js';

const { name, exports } = JSON.parse(readFileSync('package.json', 'utf8'));
const entryPoints = Object.keys(exports)
  .filter((path) => path !== './package.json')
  .map((path) => name + path.slice(1));

// A declaration file has to spell out the inferred type of each of these.
const exporter = `
import { access, defineKind, Pod, z } from '${name}';
import { connect } from '${name}/client';
import { Elasticsearch, ElasticsearchAutoscaler } from '${name}/elasticsearch';
import { startOperator } from '${name}/testing';
export const Bare = defineKind({ group: 'example.com', version: 'v1', kind: 'Bare', spec: z.object({}) });
import { defineController, Job, kindFromCrd, schema } from '${name}';
export const Batch = defineKind({ group: 'a.b', version: 'v1', kind: 'Batch', spec: z.object({ job: schema.k8s('JobTemplateSpec') }) });
export const batches = defineController(Batch, { owns: [Job], render() {} });
export const jobs = access(Job, 'create');
export const Kept = kindFromCrd<{ spec: object }>(null!, 'v1');
export const pods = connect().resource(Pod);
export const { spec, status } = await connect().resource(Bare).get('a');
export const uses = [access(Elasticsearch, 'read'), access(ElasticsearchAutoscaler, 'read')];
export const { logs } = await startOperator(null!, null!);

import { lossless } from '${name}/constructs';
export class Imported extends lossless<{ spec?: object }>(null!, ['spec']) {}

// Fields from after Kubernetes 1.30, in types that are still those of kubernetes-types.
import type { Stored } from '${name}';
import type { PodSpec, PodTemplateSpec } from 'kubernetes-types/core/v1.js';
const pod: Stored<typeof Pod>['spec'] = { containers: [], resources: {}, volumes: [{ name: 'a', image: {} }] };
pod satisfies PodSpec;
// @ts-expect-error There is no such field.
pod.resourcez;

// ECK's handles have all the fields of its CRDs, and take what they took as a subset.
const { spec: eck, status: seen } = null! as Stored<typeof Elasticsearch>;
eck?.http?.tls?.selfSignedCertificate?.disabled satisfies boolean | undefined;
eck?.nodeSets[0]?.podTemplate satisfies PodTemplateSpec | undefined;
seen?.health satisfies 'green' | 'yellow' | 'red' | 'unknown' | undefined;
({ elasticsearchRef: {}, policies: [{ name: 'a' }] }) satisfies Stored<typeof ElasticsearchAutoscaler>['spec'];
`;

const folder = scratch();
const project = join(folder, 'project');
let program: ts.Program;

beforeAll(() => {
  cpSync(inject('unpacked'), join(project, 'node_modules', name), { recursive: true });
  const { config } = ts.readConfigFile('tsconfig.json', ts.sys.readFile);
  const { options } = ts.parseJsonConfigFileContent(config, ts.sys, process.cwd());
  symlinkSync(resolve('node_modules'), join(folder, 'node_modules'));

  for (const each of ['operators', 'examples', 'imports'])
    cpSync(each, join(project, each), { recursive: true });
  writeFileSync(join(project, 'package.json'), '{ "type": "module" }');
  writeFileSync(join(project, 'exporter.ts'), exporter);
  writeFileSync(join(project, 'all.ts'), entryPoints.map((entry) => `import '${entry}';`).join('\n'));
  const roots = ['all.ts', 'exporter.ts', 'operators/operator.ts', 'examples/daily-job/operator.ts'];
  program = ts.createProgram(
    roots.map((file) => join(project, file)),
    { ...options, paths: undefined, rootDir: project, skipLibCheck: false },
  );
});

/** The names in the first column of each section whose heading names `entry`. */
function documented(entry: string) {
  return readFileSync('docs/api.md', 'utf8')
    .split(/^## /m)
    .filter((section) => section.split('\n')[0].includes(`\`${entry}\``))
    .flatMap((section) => section.match(/^\|[^|]*/gm) ?? [])
    .flatMap((cell) => cell.match(/(?<=`)\w+(?=`)/g) ?? []);
}

test.each(entryPoints)('%s exports just what docs/api.md lists', (entry) => {
  const checker = program.getTypeChecker();
  const { statements } = program.getSourceFile(program.getRootFileNames()[0])!;
  const { moduleSpecifier } = statements[entryPoints.indexOf(entry)] as ts.ImportDeclaration;
  const exported = checker.getExportsOfModule(checker.getSymbolAtLocation(moduleSpecifier)!);
  expect(exported.map((symbol) => symbol.name).sort()).toEqual(documented(entry).sort());
});

test('the declarations need nothing internal, and a project can write its own from them', () => {
  const problems = program
    .getSourceFiles()
    .filter(({ fileName }) => fileName.startsWith(project))
    .flatMap((file) => [...program.getSemanticDiagnostics(file), ...program.getDeclarationDiagnostics(file)])
    .map(
      ({ file, messageText }) => `${file?.fileName}: ${ts.flattenDiagnosticMessageText(messageText, ' ')}`,
    );
  expect(problems).toEqual([]);
});
