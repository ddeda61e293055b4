// `cdk8s-operator-kit/client`. It loads neither cdk8s nor the runtime.
export * from '../kube/index.js';
export { connect } from './client.js';
export type { Client, ConnectOptions } from './client.js';
export type { Page, WatchEvent } from './collection.js';
export { ApiError, ConfigError, ConnectionError, ExecError, isApiError } from './errors.js';
export type { Handlers, Informer } from './informer.js';
export { retryOnConflict } from './resource.js';
export type { Patch, Resource } from './resource.js';
export type { Lister } from './store.js';
