// Writes imports/. It puts the schemas that cdk8s.yaml lists into .crds/, and then runs plain `cdk8s import`.
import { mkdir, readdir, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { cdk8sImport } from '../cli/import/cdk8s-import.js';
import { planClasses } from '../cli/import/classes.js';
import { bodyType } from '../cli/import/handles.js';
import { packageRoot as root } from '../cli/package.js';
import { kinds } from '../operators/kinds.js';
import type { Crd } from '../src/kind/compile/crd.js';
import { messageOf } from '../src/util/errors.js';
import { pickCrd, pins, readPinned, withoutDescriptions, type Pin } from './foreign-crds.js';

/** The API facts of another project's kind, in its current version only. */
async function foreign(pin: Pin, kind: string): Promise<Crd> {
  const crd = withoutDescriptions(pickCrd(await readPinned(pin), kind));
  crd.spec.versions = crd.spec.versions.filter((version) => version.storage);
  return crd as Crd;
}

/** The types of ECK's handles. They follow the newest release, as they must describe all that is read. */
async function eckTypes(): Promise<string> {
  let text = '// Written by npm run import. Do not edit.\n';
  for (const kind of ['Elasticsearch', 'ElasticsearchAutoscaler']) {
    const { spec } = await foreign(pins['eck-3.5.0'], kind);
    text += `\nexport type ${kind} = ${bodyType(spec.versions[0]!)};\n`;
  }
  return text;
}

async function empty(folder: string): Promise<void> {
  await rm(join(root, folder), { recursive: true, force: true });
  await mkdir(join(root, folder));
}

try {
  const crds = [
    ...kinds.map((kind) => kind.crd()),
    await foreign(pins['eck-2.13.0'], 'Elasticsearch'),
    await foreign(pins.ServiceMonitor, 'ServiceMonitor'),
  ];
  const types = await eckTypes();
  await empty('.crds');
  for (const group of new Set(crds.map(({ spec }) => spec.group))) {
    const { schemas, warnings } = planClasses(crds.filter(({ spec }) => spec.group === group));
    await writeFile(join(root, '.crds', `${group}.yaml`), schemas);
    for (const warning of warnings) console.log(warning);
  }
  await empty('imports');
  await writeFile(join(root, 'imports/eck-types.ts'), types);
  await cdk8sImport(root);
  const written = await readdir(join(root, 'imports'));
  const unlisted = crds.find(({ spec }) => !written.includes(`${spec.group}.ts`))?.spec.group;
  if (unlisted) throw new Error(`add .crds/${unlisted}.yaml to the imports in cdk8s.yaml`);
  for (const name of written) console.log(`imports/${name}`);
} catch (error) {
  console.error(`Cannot write imports/: ${messageOf(error)}`);
  process.exitCode = 1;
}
