// An apply drops what its manager applied in another version of the kind. For an autoscaler's metrics that fails, as
// each conversion fills in a default for them, and autoscaling/v1 keeps most of them in an annotation.
import { fieldsAt, type FieldPath } from '../kube/managed-fields.js';
import { ownFields, valueAtPath, type Comparison } from './fields.js';

const metricsIn: Readonly<Record<string, FieldPath[]>> = {
  'autoscaling/v1': [
    ['f:metadata', 'f:annotations', 'f:autoscaling.alpha.kubernetes.io/metrics'],
    ['f:spec', 'f:targetCPUUtilizationPercentage'],
  ],
  'autoscaling/v2': [['f:spec', 'f:metrics']],
};

/** The stored metrics that we applied in the other version, and no longer want. */
export function staleMetrics(comparison: Comparison): FieldPath[] {
  const { desired, live } = comparison;
  const paths = metricsIn[desired.apiVersion];
  if (!paths) return [];
  const inOtherVersion = Object.values(metricsIn).filter((each) => each !== paths);
  if (!inOtherVersion.flat().some((path) => fieldsAt(ownFields(comparison), path))) return [];
  return paths.filter((path) => valueAtPath(live, path) && valueAtPath(desired, path) === undefined);
}
