// Writes imports/: the schemas of our kinds, which cdk8s.yaml lists, and the classes of `cdk8s import`. Other projects'
// descriptions are under their own licences, so their CRDs are stripped first.
import { mkdir, readFile, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { generate } from '../cli/import/cdk8s-import.js';
import { planClasses } from '../cli/import/classes.js';
import { bodyType } from '../cli/import/descriptors.js';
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

try {
  const ours = kinds.map((kind) => kind.crd());
  const files = new Map<string, string>();
  const listed = await readFile(join(root, 'cdk8s.yaml'), 'utf8');
  for (const group of new Set(ours.map(({ spec }) => spec.group))) {
    const file = `schemas/${group}.yaml`;
    if (!listed.includes(file)) throw new Error(`add imports/${file} to the imports in cdk8s.yaml`);
    const { schemas, warnings } = planClasses(ours.filter(({ spec }) => spec.group === group));
    files.set(file, schemas);
    for (const warning of warnings) console.log(warning);
  }
  const theirs = [
    await foreign(pins['eck-2.13.0'], 'Elasticsearch'),
    await foreign(pins.ServiceMonitor, 'ServiceMonitor'),
  ];
  const sources = [...files.values(), ...theirs.map((crd) => JSON.stringify(crd))];
  const classes = await generate(sources.map((text) => ({ prefix: '', text })));
  files.set('eck-types.ts', await eckTypes());

  await rm(join(root, 'imports'), { recursive: true, force: true });
  await mkdir(join(root, 'imports/schemas'), { recursive: true });
  for (const [name, text] of [...files, ...classes]) {
    await writeFile(join(root, 'imports', name), text);
    console.log(`imports/${name}`);
  }
} catch (error) {
  console.error(`Cannot write imports/: ${messageOf(error)}`);
  process.exitCode = 1;
}
