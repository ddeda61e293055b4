import { statSync } from 'node:fs';
import { basename } from 'node:path';
import { z } from 'zod';
import type { Crd } from '../../src/kind/compile/crd.js';
import { DNS_LABEL } from '../../src/kube/names.js';
import { placeOf } from '../../src/manifests/errors.js';
import { readManifests } from '../../src/manifests/read.js';
import { load, type RawFile } from '../../src/manifests/sources.js';
import { warn } from '../common.js';

const label = z.string().regex(DNS_LABEL, 'must be lower-case letters, digits and "-"');

// These become names of files and of classes.
const shape = z.object({
  apiVersion: z.literal('apiextensions.k8s.io/v1', 'must be apiextensions.k8s.io/v1; get a newer release'),
  spec: z.object({
    group: z.string().regex(/^[a-z0-9][-a-z0-9]*(\.[a-z0-9][-a-z0-9]*)+$/, 'must be a lower-case domain'),
    names: z.object({
      kind: z
        .string()
        .regex(/^[a-z]([-a-z0-9]*[a-z0-9])?$/i, 'must be letters, digits and "-", starting with a letter'),
      plural: label,
    }),
    scope: z.enum(['Namespaced', 'Cluster']),
    versions: z
      .array(
        z.object({
          name: label,
          served: z.boolean().nullish(),
          schema: z.object({ openAPIV3Schema: z.object({}) }),
        }),
      )
      .min(1, 'must hold a version'),
  }),
});

/** Settings for kustomize, which are no Kubernetes objects. */
const forKustomize = /^(kustomization|kustomizeconfig)\.ya?ml$/;

async function filesOf(source: string): Promise<(string | RawFile)[]> {
  if (!statSync(source, { throwIfNoEntry: false })?.isDirectory()) return [source];
  const files: RawFile[] = [];
  for await (const file of load(source)) if (!forKustomize.test(basename(file.name))) files.push(file);
  return files;
}

/** The CRDs in files, folders or URLs, without what a cluster adds to them. With `kinds`, just those. */
export async function readCrds(
  sources: readonly string[],
  kinds: readonly string[] = [],
  ships: (name: string) => boolean = () => false,
): Promise<Crd[]> {
  const entries = await readManifests(await Promise.all(sources.map(filesOf)), { onWarning: warn });
  const all = entries.filter(({ object }) => object.kind === 'CustomResourceDefinition');
  const kindOf = ({ object }: (typeof all)[number]): string =>
    (object as Partial<Crd>).spec?.names?.kind ?? '';
  const missing = kinds.find((kind) => !all.map(kindOf).includes(kind));
  if (missing !== undefined && all.length > 0) {
    throw new Error(`--kind ${missing} is not there; choose from ${all.map(kindOf).join(', ')}`);
  }
  return all
    .filter((entry) => kinds.length === 0 || kinds.includes(kindOf(entry)))
    .map((entry) => {
      const [issue] = shape.safeParse(entry.object).error?.issues ?? [];
      if (issue) throw new Error(`${placeOf(entry)}: ${z.core.toDotPath(issue.path)}: ${issue.message}`);
      const { apiVersion, kind, metadata, spec } = entry.object as unknown as Crd;
      if (!spec.versions.some(({ served }) => served))
        warn(
          `${placeOf(entry)}: no version of ${spec.names.kind} is served, so no cluster takes its objects yet`,
        );
      const name = `${spec.names.plural}.${spec.group}`;
      // A conversion webhook does not run where tests install this copy. One that is shipped is refused for it.
      const { conversion: _conversion, ...kept } = spec;
      // The API server refuses a group under k8s.io without this.
      const approval = metadata.annotations?.['api-approved.kubernetes.io'];
      const annotations = approval ? { annotations: { 'api-approved.kubernetes.io': approval } } : {};
      return {
        apiVersion,
        kind,
        metadata: { name, ...annotations },
        spec: ships(name) && spec.versions.length > 1 ? spec : kept,
      };
    });
}
