// A kustomization that only lists a folder's manifests, as the one in dist/ does.
import { parseDocuments } from '../manifests/documents.js';
import { ManifestError } from '../manifests/errors.js';
import { manifestName } from '../manifests/sources.js';
import { isRecord } from '../util/json.js';
import { clip, decodeText } from '../util/text.js';
import type { Usage } from '../util/yaml/limits.js';

export const kustomizationNames = ['kustomization.yaml', 'kustomization.yml', 'Kustomization'];

/** The paths that it lists. Undefined for a manifest that only has such a name, as Flux's own kind often does. */
export function resourcesIn(name: string, content: Uint8Array, usage: Usage): string[] | undefined {
  const documents = [...parseDocuments(decodeText(content), name, usage)];
  const { value, lineOf } = documents.find((each) => each.value !== null) ?? {};
  if (!isRecord(value)) {
    if (manifestName.test(name)) return undefined;
    throw new ManifestError([`${name}: it lists no "resources"; list the manifests, or remove the file`]);
  }
  const { apiVersion, kind, metadata, resources, ...rest } = value;
  if (typeof apiVersion === 'string' && !apiVersion.startsWith('kustomize.config.k8s.io/')) return undefined;
  const refusal = (field: string, why: string): Error =>
    new ManifestError([`${name}:${lineOf?.([field])}: ${why}`]);

  // To apply the files without their patches or their namespace would be to apply something else.
  const [other] = Object.keys(rest);
  if (other !== undefined) {
    const why = `Git sync reads only a kustomization's "resources", not "${clip(other, 60)}"`;
    throw refusal(other, `${why}; commit what "kubectl kustomize" prints instead`);
  }
  const isPath = (each: unknown): each is string => typeof each === 'string' && /^[^/:][^:]*$/.test(each);
  if (Array.isArray(resources) && resources.every(isPath)) return resources;
  throw refusal('resources', '"resources" must be a list of relative paths in the repository');
}
