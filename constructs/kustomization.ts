import { readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { App } from 'cdk8s';
import { writeYaml } from '../src/util/yaml/write.js';

/**
 * Call it after `app.synth()`. It lists the app's files for Flux, Argo CD, `kubectl apply -k` and Git sync, which
 * then leave subfolders such as the samples alone.
 */
export function writeKustomization({ outdir, outputFileExtension }: App): void {
  const resources = readdirSync(outdir, { withFileTypes: true })
    .filter((entry) => entry.isFile() && entry.name.endsWith(outputFileExtension))
    .map(({ name }) => name)
    .sort();
  if (resources.length === 0)
    throw new Error(`writeKustomization: ${outdir} itself holds no manifests; call app.synth() first`);
  const kustomization = { apiVersion: 'kustomize.config.k8s.io/v1beta1', kind: 'Kustomization', resources };
  // Of the names that kustomize knows, "kubectl apply -f" takes only this one for no manifest.
  writeFileSync(join(outdir, 'Kustomization'), writeYaml(kustomization));
}
