// The `schema` namespace: what a CRD can say and zod cannot, and ready schemas for Kubernetes' own types.
export * from './markers.js';
export * from './common-types.js';
export * from './rights.js';
export { k8s } from './k8s/k8s.js';
