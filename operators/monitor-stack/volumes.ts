import {
  Deployment,
  PersistentVolumeClaim,
  StatefulSet,
  type Frozen,
  type Pass,
  type Stored,
} from 'cdk8s-operator-kit';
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
  pass: Pick<Pass<typeof StatefulSet | typeof Deployment | typeof PersistentVolumeClaim>, 'child'>,
): Parameters<typeof noVolumeWarnings>[0] {
  const { enabled, storage } = self.spec[program];
  const names = MonitoringStack.names({ name: self.metadata.name })[program];
  const workload = pass.child(workloadKinds[program], names.workload) ?? goDeployment(program, self, uses);
  // A claim that was taken out of the Pod by hand is drift. Only a Prometheus from before the bound on its size can
  // rightly run beside a claim that it does not use.
  const args = workload?.spec?.template.spec?.containers[0]?.args ?? [];
  const isBounded = args.some((arg) => arg.startsWith('--storage.tsdb.retention.size='));
  const needsClaim =
    !storage?.ephemeral &&
    (program === 'grafana' || isBounded) &&
    !!pass.child(PersistentVolumeClaim, names.claim);
  return { path: `spec.${program}.storage`, enabled, storage, workload: needsClaim ? {} : workload };
}
