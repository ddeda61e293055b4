import {
  access,
  ConfigMap,
  CronJob,
  defineController,
  Deployment,
  Job,
  PersistentVolumeClaim,
  progressing,
  ready,
  Role,
  RoleBinding,
  Secret,
  Service,
  ServiceAccount,
  StatefulSet,
  TerminalError,
} from 'cdk8s-operator-kit';
import { MonitoringStack } from 'cdk8s-operator-kit/constructs';
import { autoscalingUses } from '../shared/autoscaling/scale.js';
import { backupGauges, backupOf, backupUses } from '../shared/backup.js';
import { renderPassword } from '../shared/password.js';
import { settleVolume } from '../shared/volume.js';
import { autoscalePrometheus, sizedPrometheus } from './autoscaling.js';
import { checkMonitorStack } from './checks.js';
import { fitToGoObjects, goUses, isGoChild, releaseGoStack, retireGoObjects } from './from-go.js';
import { MonitorStack } from './kind.js';
import { stackStatus } from './status.js';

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
  uses: { secrets: access(Secret, 'read'), ...backupUses, ...autoscalingUses, ...goUses },
  adopt: isGoChild,
  pods: 'opkit.dev/workload',
  gauges: backupGauges,

  render(scope, self, uses, pass) {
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
    const storage = settleVolume(scope, pass, names.prometheus, {
      ...prometheus,
      path: 'spec.prometheus.storage',
    });
    const password = { ref: grafana.adminPasswordSecretRef, text: grafana.adminPassword };
    const adminPasswordSecretRef = grafana.enabled
      ? renderPassword(scope, pass, names.grafana, password)
      : undefined;
    new MonitoringStack(scope, 'stack', {
      ...identity,
      prometheus: { ...prometheus, storage, backup: backupOf(self, prometheus.backup, uses, pass) },
      grafana: { ...grafana, adminPasswordSecretRef },
    });
    const delay = fitToGoObjects(scope, self, uses, pass);
    return delay ? progressing('Migrating', delay) : undefined;
  },

  async reconcile(self, uses, pass) {
    await retireGoObjects(self, uses, pass);
    return ready({ autoscaling: await autoscalePrometheus(self, uses, pass) });
  },

  onDeleting: releaseGoStack,

  status: (self, report, uses) => stackStatus(self, report, uses),
});
