// `cdk8s-operator-kit/apply`. It loads neither cdk8s nor Git.
export { apply } from './apply.js';
export { deleteManifests } from './delete.js';
export type { DeleteOptions } from './delete.js';
export { diff } from './diff.js';
export type { DiffOptions, ObjectDiff } from './diff.js';
export { ApplyError } from './errors.js';
export { ManifestError } from '../manifests/errors.js';
export type { ApplyOptions } from './options.js';
export type { ManifestEntry } from '../manifests/objects.js';
export { readManifests } from '../manifests/read.js';
export type { Source } from '../manifests/read.js';
export type { ReadOptions } from '../manifests/sources.js';
export type { ObjectResult } from './result.js';
