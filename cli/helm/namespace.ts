// The Namespace of a release. As in dist/, only the operator's own has its Pods restricted.
import { ownNamespace, podSecurityLabels } from '../../constructs/operator/namespace.js';
import type { KubeObject } from '../../src/kube/kind.js';
import { namespace, onlyIf, toTemplate } from './template.js';

const lookUp = (name: string): string => `(lookup "v1" "Namespace" "" ${name})`;
const [[podSecurityKey, level]] = Object.entries(podSecurityLabels) as [[string, string]];

// Helm makes the release's namespace before the chart's objects. Only Helm 4's server-side apply can then
// "create" it again. `helm template` finds no namespace at all, and whoever applies its output can.
const mayHoldReleases = `or (semverCompare ">=4.0.0-0" .Capabilities.HelmVersion.Version) (not ${lookUp('"kube-system"')})`;

/** `name` is the chart's, and `inDist` are the objects of dist/. */
export function namespaceFiles(
  object: KubeObject,
  name: string,
  inDist: readonly KubeObject[],
): { template: string; notes: string } {
  const held = inDist.filter(
    ({ kind, metadata }) => kind === 'Namespace' && metadata.labels?.[podSecurityKey],
  );
  const names = new Set([ownNamespace(name), ...held.map(({ metadata }) => metadata.name)]);
  const isOwn = `has ${namespace} (list ${[...names].map((each) => JSON.stringify(each)).join(' ')})`;
  const unlabelled = { ...object, metadata: { ...object.metadata, labels: undefined } };
  // Helm refuses an object that exists and is not of this release.
  const isCreated = `and (not ${lookUp(namespace)}) (or (ne ${namespace} .Release.Namespace) (and (${isOwn}) (${mayHoldReleases})))`;
  const isRestricted = `dig "metadata" "labels" "${podSecurityKey}" "" ${lookUp(namespace)}`;
  return {
    template: onlyIf(isCreated, onlyIf(isOwn, `${toTemplate(object)}{{- else }}\n${toTemplate(unlabelled)}`)),
    notes: onlyIf(
      `and (${isOwn}) (not (${isCreated})) (not (${isRestricted}))`,
      `Helm cannot label a namespace that it does not manage. To restrict its Pods, as dist/ does, run:\n\n  kubectl label namespace {{ ${namespace} }} ${podSecurityKey}=${level}\n`,
    ),
  };
}
