// The kinds whose fields demand rights of their writers, as the chart and the runtime both see them.
import { internalsOf, type CustomKind } from '../kind/define.js';
import { describeRight, guardsOnScale, rightsByField, type Guard } from '../kind/guards/guards.js';
import { versionsOf } from '../kind/versions.js';
import { resourceName } from '../kube/kind.js';
import { authorizePath } from './authorize-path.js';

/** On a CRD: `WriterRights` as JSON, for `opkit check` to compare with the next release's. */
export const writerRightsAnnotation = 'opkit.dev/writer-rights';

/** On a resource that was written before any right was checked: its writer holds all that its spec demands. */
export const approvedAnnotation = 'opkit.dev/approved';

/** By version, then by field: the rights that a change of it may demand. */
export type WriterRights = Record<string, Record<string, string[]>>;

export interface GuardedVersion {
  readonly kind: CustomKind;
  readonly path: string;
  readonly guards: readonly Guard[];
  /** Those of the guards that a write to the scale subresource may concern. */
  readonly onScale: readonly Guard[];
}

/**
 * The API server converts every write to the hub before it asks, so the hub's guards hold for all versions.
 * Another version adds only the rights that the hub lacks: to check those, a write to the hub must be converted.
 */
export function guardedVersions(family: CustomKind): GuardedVersion[] {
  const versions = versionsOf(family).map((kind) => ({ kind, ...internalsOf(kind) }));
  const isScalable = versions.some(({ props }) => props.scale);
  const known = new Set<string>();
  return versions.flatMap(({ kind, props, schemas }) => {
    const guards = schemas().guards.filter(({ right }) => !known.has(describeRight(right)));
    if (guards.length === 0 || props.served === false) return [];
    for (const { right } of guards) known.add(describeRight(right));
    const onScale = isScalable ? guardsOnScale(guards, props.scale?.spec) : [];
    return { kind, path: `${authorizePath}${kind.version}/${resourceName(kind)}`, guards, onScale };
  });
}

export function writerRightsOf(versions: readonly GuardedVersion[]): WriterRights {
  return Object.fromEntries(versions.map(({ kind, guards }) => [kind.version, rightsByField(guards)]));
}
