import { existsSync } from 'node:fs';
import { mkdtemp, readFile, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { stringify } from 'yaml';
import type { Crd } from '../../src/kind/compile/crd.js';
import { Changes } from '../scaffold/changes.js';
import { importCrds } from './cdk8s-import.js';
import { handlesModule, servedVersions } from './handles.js';
import { readCrds } from './read-crds.js';

const crdFolder = 'imports/crds';

/** What `cdk8s import` writes for these CRDs, by file name. */
async function constructs(crds: readonly Crd[]): Promise<Map<string, string>> {
  const work = await mkdtemp(join(tmpdir(), 'opkit-imports-'));
  try {
    // cdk8s gives the plain name to the first version, as the handles do.
    const ordered = crds.map((crd) => ({ ...crd, spec: { ...crd.spec, versions: servedVersions(crd) } }));
    const files = new Map<string, string>();
    for (const name of await importCrds(ordered, work))
      files.set(name, await readFile(join(work, name), 'utf8'));
    return files;
  } finally {
    await rm(work, { recursive: true, force: true });
  }
}

/**
 * Brings CRDs into the project's imports/. cdk8s writes one file for a whole API group, so the CRDs are kept too:
 * a later import from the same group would otherwise drop the earlier kinds.
 */
export async function importInto(
  root: string,
  sources: readonly string[],
  kinds: readonly string[],
): Promise<void> {
  if (sources.length === 0 && kinds.length > 0) throw new Error('--kind needs a file or URL to choose from');
  const fresh = await readCrds(sources, kinds);
  if (sources.length > 0 && fresh.length === 0)
    throw new Error('Found no CustomResourceDefinition to import');
  const kept = existsSync(join(root, crdFolder)) ? await readCrds([join(root, crdFolder)]) : [];
  const groups = new Set((sources.length > 0 ? fresh : kept).map(({ spec }) => spec.group));
  if (groups.size === 0)
    return console.log('Nothing has been imported; name a file or URL that holds a CRD.');
  const crds = [...new Map([...kept, ...fresh].map((crd) => [crd.metadata.name, crd])).values()]
    .filter(({ spec }) => groups.has(spec.group))
    .sort((a, b) => (a.metadata.name < b.metadata.name ? -1 : 1));

  const changes = new Changes(root);
  for (const crd of fresh) {
    const text = stringify(crd, { version: '1.1', aliasDuplicateObjects: false });
    changes.update(`${crdFolder}/${crd.metadata.name}.yaml`, text);
  }
  for (const group of groups) {
    const handles = `imports/${group}.kinds.ts`;
    if (
      changes.read(`imports/${group}.ts`) &&
      !kept.some(({ spec }) => spec.group === group) &&
      !changes.read(handles)
    ) {
      throw new Error(
        `imports/${group}.ts was not written by opkit import, and would be lost; move it away first`,
      );
    }
    changes.update(handles, handlesModule(crds.filter(({ spec }) => spec.group === group)));
  }
  for (const [name, text] of await constructs(crds)) changes.update(`imports/${name}`, text);
  changes.save();

  const [first] = fresh;
  if (!first) return;
  const { group, names } = first.spec;
  console.log(
    `\nIn a controller, for "owns" or "access":\n  import { ${names.kind} } from '../../imports/${group}.kinds.js';`,
  );
}
