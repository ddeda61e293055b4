// `cdk8s-operator-kit/testing`.
export type { AuditEntry } from '../src/control-plane/audit.js';
export { findBinaries, type Binaries } from '../src/control-plane/binaries.js';
export { checkController } from './check/check.js';
export type { CheckOptions, CheckReport } from './check/options.js';
export { startControlPlane } from '../src/control-plane/control-plane.js';
export type { ControlPlane, ControlPlaneOptions } from '../src/control-plane/types.js';
export type { ExploreOptions, ExploreReport } from './explore/options.js';
export type { LogLine } from './log.js';
export { markReady } from './ready.js';
export { checkRoundTrips, type RoundTripOptions } from './round-trip.js';
export type { PassOptions, PassResult } from './pass/options.js';
export { runPass } from './run-pass.js';
export { startOperator, type RunningOperator } from './start-operator.js';
export { useControlPlane } from './use-control-plane.js';
export { variantsOf, type VariantOptions } from './variants.js';
