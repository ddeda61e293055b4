import type * as extensions from 'kubernetes-types/apiextensions/v1.js';
import { rootOf } from '../kind/openapi.js';
import { missingFrom, type Finding, type Report } from './finding.js';
import { compareSchemas } from './schemas.js';

type Crd = Omit<extensions.CustomResourceDefinition, 'apiVersion' | 'kind'>;
type Version = extensions.CustomResourceDefinitionVersion;

function compareVersions(before: Version, after: Version, report: Report): void {
  const [old, next] = [before.subresources ?? {}, after.subresources ?? {}];
  if (Boolean(old.status) !== Boolean(next.status)) {
    report(
      'breaking',
      `the status subresource was ${old.status ? 'removed' : 'added'}, so status is written another way`,
    );
  }
  if (old.scale && !next.scale) report('breaking', 'the scale subresource was removed');
  for (const key of ['specReplicasPath', 'statusReplicasPath', 'labelSelectorPath'] as const) {
    const [was, now] = [old.scale?.[key], next.scale?.[key]];
    if (was && next.scale && was !== now)
      report('breaking', `scale's ${key} changed from ${was} to ${now ?? 'none'}`);
  }
  const selectable = ({ selectableFields = [] }: Version): string[] =>
    selectableFields.map(({ jsonPath }) => jsonPath);
  for (const field of missingFrom(selectable(after), selectable(before))) {
    report('breaking', `${field.slice(1)} can no longer be used in a field selector`);
  }
  if (after.deprecated && !before.deprecated) report('warning', 'the version is now deprecated');
  compareSchemas(rootOf(before), rootOf(after), '', report);
}

function compareNames({ spec: before }: Crd, { spec: after }: Crd, report: Report): void {
  if (before.scope !== after.scope)
    report('breaking', `the scope changed from ${before.scope} to ${after.scope}`);
  const [old, next] = [before.names, after.names];
  if (old.kind !== next.kind) report('breaking', `the kind ${old.kind} is now named ${next.kind}`);
  const typed = ({ kind, singular, shortNames = [], categories = [] }: typeof old): string[] => [
    singular ?? kind.toLowerCase(),
    ...shortNames,
    ...categories,
  ];
  for (const name of missingFrom(typed(next), typed(old)))
    report('breaking', `"kubectl get ${name}" no longer finds it`);
}

export function compareCrds(before: Crd, after: Crd): Finding[] {
  const findings: Finding[] = [];
  const about = (...words: (string | undefined)[]): Report => {
    return (level, message) => findings.push({ level, subject: words.join(' '), message });
  };
  const name = before.metadata?.name;
  compareNames(before, after, about(name));
  for (const old of before.spec.versions) {
    const report = about(name, old.name);
    const next = after.spec.versions.find((version) => version.name === old.name);
    const holdsObjects = old.storage || before.status?.storedVersions?.includes(old.name);
    if (old.served && !next?.served)
      report('breaking', next ? 'the version is no longer served' : 'the version was removed');
    if (!next && holdsObjects) {
      report(
        'breaking',
        'objects are stored in this version; keep it in the CRD until "opkit migrate" has run',
      );
    } else if (!next && !old.served) {
      report('warning', 'the version was removed; a cluster that ever stored it needs "opkit migrate" first');
    }
    if (next && old.storage && !next.storage) {
      report('warning', 'this is no longer the stored version; run "opkit migrate" after the upgrade');
    }
    // A version that is not served still decides what is kept of the objects stored in it.
    if (next && ((old.served && next.served) || holdsObjects)) compareVersions(old, next, report);
  }
  return findings;
}
