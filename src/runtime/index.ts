// `cdk8s-operator-kit/runtime`.
export { run } from './manager/run.js';
