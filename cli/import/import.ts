import { existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import type { Crd } from '../../src/kind/compile/crd.js';
import { decodeText } from '../../src/util/text.js';
import { writeYaml } from '../../src/util/yaml/write.js';
import { readConfig } from '../cdk8s-config.js';
import { warn } from '../common.js';
import { Changes } from '../scaffold/changes.js';
import { generate } from './cdk8s-import.js';
import { modulePrefix, planClasses } from './classes.js';
import { descriptorName, descriptorsModule } from './descriptors.js';
import { withImport } from './list-imports.js';
import { readCrds } from './read-crds.js';

const crdFolder = 'imports/crds';
/** Apart from the others, as tests and `opkit dev` install those, and the chart installs these. */
const shippedFolder = 'imports/shipped';

/**
 * Brings CRDs into the project's imports/. cdk8s writes one file for a whole API group, so the CRDs are kept too:
 * a later import from the same group would otherwise drop the earlier kinds.
 */
export async function importInto(
  root: string,
  sources: readonly string[],
  kinds: readonly string[],
  ship = false,
): Promise<void> {
  if (sources.length === 0 && kinds.length > 0) throw new Error('--kind needs a file or URL to choose from');
  if (sources.length === 0 && ship) throw new Error('--ship needs a file or URL that holds the CRD');
  const keptIn = async (folder: string): Promise<Crd[]> =>
    existsSync(join(root, folder)) ? readCrds([join(root, folder)], [], () => folder === shippedFolder) : [];
  const own = await keptIn(shippedFolder);
  const kept = [...(await keptIn(crdFolder)), ...own];
  // A newer copy of a CRD that is shipped is shipped too.
  const shipped = new Set(own.map(({ metadata }) => metadata.name));
  const fresh = await readCrds(sources, kinds, (name) => ship || shipped.has(name));
  if (ship) for (const { metadata } of fresh) shipped.add(metadata.name);
  if (sources.length > 0 && fresh.length === 0)
    throw new Error('Found no CustomResourceDefinition to import');
  const groups = new Set((sources.length > 0 ? fresh : kept).map(({ spec }) => spec.group));
  if (groups.size === 0)
    return console.log('Nothing has been imported; name a file or URL that holds a CRD.');
  const crds = [...new Map([...kept, ...fresh].map((crd) => [crd.metadata.name, crd])).values()]
    .filter(({ spec }) => groups.has(spec.group))
    .sort((a, b) => (a.metadata.name < b.metadata.name ? -1 : 1));

  // For its errors, which name the line.
  readConfig(root);
  const configFile = join(root, 'cdk8s.yaml');
  const given = existsSync(configFile) ? decodeText(readFileSync(configFile)) : 'language: typescript\n';
  let config = given;
  const changes = new Changes(root);
  for (const crd of fresh) {
    const { name } = crd.metadata;
    changes.update(`${shipped.has(name) ? shippedFolder : crdFolder}/${name}.yaml`, writeYaml(crd));
  }
  const plans = [...groups].map((group) => {
    const descriptors = `imports/${group}.kinds.ts`;
    if (
      changes.read(`imports/${group}.ts`) &&
      !kept.some(({ spec }) => spec.group === group) &&
      !changes.read(descriptors)
    ) {
      throw new Error(
        `imports/${group}.ts was not written by opkit import, and would be lost; move it away first`,
      );
    }
    const ofGroup = crds.filter(({ spec }) => spec.group === group);
    const { schemas, module, warnings } = planClasses(ofGroup);
    const [prefix, file] = [module ? `${modulePrefix}:=` : '', `imports/schemas/${group}.yaml`];
    changes.update(descriptors, descriptorsModule(ofGroup, shipped));
    changes.update(file, schemas);
    if (module) changes.update(`imports/${group}.ts`, module);
    config = withImport(config, prefix, file);
    return { group, prefix, text: schemas, warnings };
  });
  for (const [name, text] of await generate(plans)) changes.update(`imports/${name}`, text);
  if (config !== given) changes.update('cdk8s.yaml', config);
  changes.save();
  for (const name of shipped) rmSync(join(root, crdFolder, `${name}.yaml`), { force: true });
  for (const { group, prefix, warnings } of plans) {
    if (!prefix) rmSync(join(root, `imports/${modulePrefix}-${group}.ts`), { force: true });
    for (const warning of warnings) warn(warning);
  }

  const [first] = fresh;
  if (!first) return;
  const { group, names } = first.spec;
  console.log(
    `\n${shipped.has(first.metadata.name) ? 'For defineController' : 'In a controller, for "owns" or "access"'}:\n  import { ${descriptorName(names.kind)} } from '../../imports/${group}.kinds.js';`,
  );
}
