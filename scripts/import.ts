// Writes imports/: `cdk8s import` over our own kinds, ECK's Elasticsearch and ServiceMonitor.
import { readdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { importCrds } from '../cli/import/cdk8s-import.js';
import { kinds } from '../operators/kinds.js';
import { messageOf } from '../src/util/errors.js';
import { pickCrd, pins, readPinned, withoutDescriptions, type Crd, type Pin } from './foreign-crds.js';

const outDir = fileURLToPath(new URL('../imports', import.meta.url));

/** The API facts of another project's kind, in its current version only. */
async function foreign(pin: Pin, kind: string): Promise<Crd> {
  const crd = withoutDescriptions(pickCrd(await readPinned(pin), kind));
  crd.spec.versions = crd.spec.versions.filter((version) => version.storage);
  return crd;
}

try {
  const written = await importCrds(
    [
      ...kinds.map((kind) => kind.crd()),
      await foreign(pins['eck-2.13.0'], 'Elasticsearch'),
      await foreign(pins.ServiceMonitor, 'ServiceMonitor'),
    ],
    outDir,
  );
  for (const name of await readdir(outDir)) {
    if (written.includes(name)) console.log(`imports/${name}`);
    else await rm(join(outDir, name), { recursive: true });
  }
} catch (error) {
  console.error(`Cannot write imports/: ${messageOf(error)}`);
  process.exitCode = 1;
}
