// What cdk8s's Include and Helm need to run repeatedly from a bundle in a Pod.
import type { Plugin } from 'esbuild';

// Helm leaves a folder with the values and the manifests behind at each rendering, though only its constructor
// reads it. And where the root file system is read-only, a Pod can still write to /dev/shm.
const tidyFs = `
import fs from 'node:fs';
export * from 'node:fs';
export function mkdtempSync(prefix) {
  let folder;
  try {
    folder = fs.mkdtempSync(prefix);
  } catch (error) {
    if (error.code !== 'EROFS') throw error;
    folder = fs.mkdtempSync('/dev/shm/cdk8s-helm-');
  }
  queueMicrotask(() => fs.rmSync(folder, { recursive: true, force: true }));
  return folder;
}`;

export const tidyHelm: Plugin = {
  name: 'tidy-helm',
  setup(build) {
    build.onResolve({ filter: /^fs$/ }, ({ importer }) =>
      /[\\/]cdk8s[\\/]lib[\\/]helm\.js$/.test(importer) ? { path: 'fs', namespace: 'tidy-helm' } : undefined,
    );
    build.onLoad({ filter: /^fs$/, namespace: 'tidy-helm' }, () => ({ contents: tidyFs }));
  },
};

/** The helper script that cdk8s's Include expects beside itself, if `inputs` include cdk8s. */
export function includeScript(inputs: readonly string[]): string | undefined {
  return inputs.find((path) => path.endsWith('/cdk8s/lib/yaml.js'))?.replace(/yaml\.js$/, '_loadurl.mjs');
}
