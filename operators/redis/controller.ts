import {
  access,
  CronJob,
  defineController,
  Job,
  PersistentVolumeClaim,
  ready,
  Secret,
  Service,
  StatefulSet,
  TerminalError,
} from 'cdk8s-operator-kit';
import { RedisServer } from 'cdk8s-operator-kit/constructs';
import { autoscalingUses } from '../shared/autoscaling/scale.js';
import { backupGauges, backupOf, backupUses, dataStatus } from '../shared/backup.js';
import { renderPassword } from '../shared/password.js';
import { announceWarnings, missingClassAdvice, noVolumeWarnings, settleVolume } from '../shared/volume.js';
import { autoscaleRedis, sizedSpec } from './autoscaling.js';
import { Redis } from './kind.js';
import { checkPassword } from './password.js';

const path = 'spec.storage';

/** Runs one Redis server for each resource. */
export const redisController = defineController(Redis, {
  owns: [StatefulSet, Service, Secret, PersistentVolumeClaim, CronJob, Job],
  // `secrets` lets the runtime watch the user's Secret, and restart Redis when the password changes.
  uses: { secrets: access(Secret, 'read'), ...backupUses, ...autoscalingUses },
  pods: 'opkit.dev/workload',
  gauges: backupGauges,

  async render(scope, self, uses, pass) {
    const { metadata } = self;
    const spec = sizedSpec(self, pass);
    const [problem] = RedisServer.check(spec);
    if (problem) throw new TerminalError('InvalidSpec', `spec.${problem.path} ${problem.message}`);

    const identity = { name: metadata.name, managedBy: 'redis-operator' };
    const names = RedisServer.names(identity);
    const password = renderPassword(scope, pass, names, { ref: spec.passwordSecretRef });
    const secret =
      pass.child(Secret, password.name) ??
      (spec.passwordSecretRef && (await uses.secrets.get(password.name)));
    checkPassword(password, secret?.data?.[password.key]);
    const volume = { path, storage: spec.storage, workload: pass.child(StatefulSet, names.workload) };
    announceWarnings(self, noVolumeWarnings(volume), pass);
    const storage = settleVolume(scope, pass, names, volume);
    const server = new RedisServer(scope, 'server', {
      ...spec,
      ...identity,
      storage,
      backup: backupOf(self, spec.backup, uses, pass),
      passwordSecretRef: password,
    });
    return { endpoint: server.endpoint, passwordSecret: password.name };
  },

  reconcile: async (self, uses, pass) => ready({ autoscaling: await autoscaleRedis(self, uses, pass) }),

  status(self, report, uses) {
    const { endpoint, passwordSecret } = report.status ?? self.status ?? {};
    const autoscaling = self.spec.autoscaling && (report.status?.autoscaling ?? self.status?.autoscaling);
    const names = RedisServer.names({ name: self.metadata.name });
    const volume = { path, storage: self.spec.storage, workload: report.child(StatefulSet, names.workload) };
    const warnings = noVolumeWarnings(volume);
    const { reason } = report;
    const advice = reason === 'Progressing' && missingClassAdvice(report, names, volume);
    return {
      endpoint,
      passwordSecret,
      autoscaling,
      ...dataStatus(self, self.spec, names, uses),
      warnings: warnings.length > 0 ? warnings : undefined,
      conditions: advice
        ? [{ type: 'Ready', status: 'False', reason, message: `${advice}. ${report.message}` }]
        : [],
    };
  },
});
