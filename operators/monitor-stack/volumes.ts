import { Deployment, StatefulSet, type Frozen, type Pass, type Stored } from 'cdk8s-operator-kit';
import { MonitoringStack } from 'cdk8s-operator-kit/constructs';
import type { noVolumeWarnings } from '../shared/volume.js';
import { goDeployment, type GoUses } from './from-go.js';
import type { MonitorStack } from './kind.js';

export const programs = ['prometheus', 'grafana'] as const;
export type Program = (typeof programs)[number];
export const workloadKinds = { prometheus: StatefulSet, grafana: Deployment };

/** What the spec says of a program's volume, and the workload that runs the program now. */
export function volumeOf(
  program: Program,
  self: Frozen<Stored<typeof MonitorStack>>,
  uses: GoUses,
  pass: Pick<Pass<typeof StatefulSet | typeof Deployment>, 'child'>,
): Parameters<typeof noVolumeWarnings>[0] {
  const { enabled, storage } = self.spec[program];
  const names = MonitoringStack.names({ name: self.metadata.name })[program];
  const workload = pass.child(workloadKinds[program], names.workload) ?? goDeployment(program, self, uses);
  return { path: `spec.${program}.storage`, enabled, storage, workload };
}
