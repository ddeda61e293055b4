// `cdk8s-operator-kit`: kinds, controllers and webhooks. It does no I/O, and does not load cdk8s.
export { z } from 'zod';
export { isApiError } from './client/errors.js';
export { access, type Access, type Handle } from './controller/access.js';
export type { Cause } from './controller/cause.js';
export { defineConnection, type Connection, type ConnectionContext } from './controller/connection.js';
export { defineController } from './controller/define.js';
export type { Controller, Pass, Report, Scheduled, StatusOf } from './controller/define.js';
export { defineOperator, type Operator, type OperatorProps } from './controller/operator.js';
export { progressing, ready, TerminalError, waiting, type Outcome } from './controller/outcome.js';
export { defineSettings, type Settings } from './controller/settings.js';
export { defineWebhook, type Admission, type Webhook } from './controller/webhook.js';
export {
  defineKind,
  type BodyOf,
  type CustomKind,
  type InputOf,
  type StandardStatus,
} from './kind/define.js';
export { kindFromCrd } from './kind/from-crd.js';
export type { K8s } from './kind/k8s/k8s.js';
export { parseSchedule } from './kube/cron.js';
export { parseDuration } from './kube/duration.js';
export * from './kube/index.js';
export { compareQuantities, parseQuantity } from './kube/quantity.js';
export { summarizeRefusal } from './kube/refusal.js';
export { rolloutOf } from './kube/rollout.js';
export * as schema from './kind/schema.js';
export { withVersion } from './kind/versions.js';
