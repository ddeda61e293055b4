// What both `cdk8s-operator-kit` and `cdk8s-operator-kit/client` export.
export * from './built-in.js';
export { editable } from '../util/frozen.js';
export { externalKind } from './kind.js';
export type { Frozen } from '../util/frozen.js';
export type { Input, Kind, KubeObject, Rollout, Stored, StoredObject } from './kind.js';
export type { WithNumbers } from './quantity.js';
export type { Selector } from './selector.js';
