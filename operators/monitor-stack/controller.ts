import {
  access,
  compareQuantities,
  ConfigMap,
  CronJob,
  defineController,
  Deployment,
  Job,
  PersistentVolumeClaim,
  progressing,
  Role,
  RoleBinding,
  Secret,
  Service,
  ServiceAccount,
  StatefulSet,
  TerminalError,
} from 'cdk8s-operator-kit';
import { MonitoringStack } from 'cdk8s-operator-kit/constructs';
import { Construct } from 'constructs';
import { backupGauges, backupOf } from '../shared/backup.js';
import { nearlyFull } from '../shared/full-volume.js';
import { renderPassword } from '../shared/password.js';
import { addRestoreImagePreflight } from '../shared/preflight.js';
import { serverUses } from '../shared/server.js';
import {
  announceWarnings,
  markDefaultVolume,
  noVolumeWarnings,
  settleVolume,
  type Storage,
} from '../shared/volume.js';
import { monitorPrometheus, sizedPrometheus } from './autoscaling.js';
import { checkMonitorStack } from './checks.js';
import {
  fitToGoObjects,
  goDeployment,
  goUses,
  isGoChild,
  releaseGoStack,
  retireGoObjects,
} from './from-go.js';
import { MonitorStack } from './kind.js';
import { addPromtoolStep } from './promtool-step.js';
import { fitSecretFiles, settleSizeBound } from './running-pods.js';
import { stackStatus } from './status.js';
import { programs, volumeOf, workloadKinds, type Program } from './volumes.js';

/** Runs Prometheus and Grafana for each resource. */
export const monitorStackController = defineController(MonitorStack, {
  owns: [
    StatefulSet,
    Deployment,
    Service,
    ConfigMap,
    Secret,
    PersistentVolumeClaim,
    ServiceAccount,
    Role,
    RoleBinding,
    CronJob,
    Job,
  ],
  grants: MonitoringStack.grants,
  uses: { secrets: access(Secret, 'read'), ...serverUses, ...goUses },
  adopt: isGoChild,
  pods: 'opkit.dev/workload',
  gauges: backupGauges,

  async render(scope, self, uses, pass) {
    const { metadata, spec } = self;
    if (spec.namespace && spec.namespace !== metadata.namespace) {
      const message = `spec.namespace is ${spec.namespace}, but a stack runs in its own namespace, ${metadata.namespace}; remove the field, or create the resource there`;
      throw new TerminalError('ForeignNamespace', message);
    }
    const problems = checkMonitorStack(spec).map(({ path, message }) => `${path} ${message}`);
    if (problems.length > 0) throw new TerminalError('InvalidSpec', problems.join('. '));

    const identity = { name: metadata.name, labels: spec.labels, managedBy: 'monitor-operator' };
    const names = MonitoringStack.names(identity);
    const { grafana } = spec;
    const prometheus = sizedPrometheus(self, pass);
    const storageOf = (program: Program, storage: Storage | undefined): Storage => {
      const volume = volumeOf(program, self, uses, pass);
      announceWarnings(self, noVolumeWarnings(volume), pass);
      return settleVolume(new Construct(scope, program), pass, names[program], { ...volume, storage });
    };
    const storage = storageOf('prometheus', prometheus.storage);
    const claim = pass.child(PersistentVolumeClaim, names.prometheus.claim);
    const volumeCapacity = claim?.status?.capacity?.storage ?? claim?.spec?.resources?.requests?.storage;
    const password = { ref: grafana.adminPasswordSecretRef, text: grafana.adminPassword };
    const adminPasswordSecretRef = grafana.enabled
      ? renderPassword(scope, pass, names.grafana, password)
      : undefined;
    new MonitoringStack(scope, 'stack', {
      ...identity,
      prometheus: {
        ...prometheus,
        storage,
        volumeCapacity,
        backup: prometheus.enabled
          ? backupOf(self, { ...prometheus, storage }, names.prometheus, uses, pass)
          : undefined,
      },
      grafana: { ...grafana, storage: storageOf('grafana', grafana.storage), adminPasswordSecretRef },
    });
    for (const program of programs)
      markDefaultVolume(scope, workloadKinds[program], names[program], volumeOf(program, self, uses, pass));
    const missing = await addPromtoolStep(scope, self, names.prometheus, uses, pass);
    if (missing) return missing;
    addRestoreImagePreflight(scope, names.prometheus, pass);

    // A restart for the bound is needed by then, and drops no sample yet.
    const isNearBound =
      self.status?.volume?.usedPercent === nearlyFull &&
      compareQuantities(storage.size ?? 0, volumeCapacity ?? 0) >= 0;
    const running =
      pass.child(StatefulSet, names.prometheus.workload) ?? goDeployment('prometheus', self, uses);
    const isDue = isNearBound || !!prometheus.retentionSize;
    settleSizeBound(scope, names.prometheus, { claim, running: running?.spec?.template, isDue });
    for (const program of programs)
      await fitSecretFiles(scope, workloadKinds[program], names[program], uses, pass);
    const delay = fitToGoObjects(scope, self, uses, pass);
    return delay ? progressing('Migrating', delay) : undefined;
  },

  reconcile: (self, uses, pass) => retireGoObjects(self, uses, pass),

  monitor: (self, uses, pass) => monitorPrometheus(self, uses, pass),

  onDeleting: releaseGoStack,

  status: (self, report, uses) => stackStatus(self, report, uses),
});
