// The ApplySet in which deploy records what it has applied. Clusters hold its name, so that never changes.
import type { ProjectObject } from '../installation.js';
import { managersIn } from '../packaging/operator-parts.js';

export interface DeployRecord {
  /** Of the ConfigMap. */
  readonly name: string;
  readonly namespace: string;
}

export function deployRecordOf(objects: readonly ProjectObject[]): DeployRecord | undefined {
  const [manager] = managersIn(objects);
  const namespace = manager?.deployment.metadata.namespace;
  return namespace ? { name: `${manager.name}-deployed`, namespace } : undefined;
}

export function withDeployRecord(objects: readonly ProjectObject[]): readonly ProjectObject[] {
  const record = deployRecordOf(objects);
  if (!record) return objects;
  const { name, namespace } = record;
  return [...objects, { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name, namespace } }];
}
