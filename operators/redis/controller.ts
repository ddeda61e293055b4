import {
  access,
  CronJob,
  defineController,
  Job,
  PersistentVolumeClaim,
  Secret,
  Service,
  StatefulSet,
  TerminalError,
} from 'cdk8s-operator-kit';
import { RedisServer } from 'cdk8s-operator-kit/constructs';
import { backupGauges, backupOf } from '../shared/backup.js';
import { renderPassword } from '../shared/password.js';
import { addRestoreImagePreflight } from '../shared/preflight.js';
import { dataWarnings, fullVolumeCause, serverUses } from '../shared/server.js';
import {
  announceWarnings,
  markDefaultVolume,
  missingClassAdvice,
  noVolumeWarnings,
  settleVolume,
} from '../shared/volume.js';
import { monitorRedis, serverOf, sizedSpec } from './autoscaling.js';
import { Redis } from './kind.js';
import { checkPassword } from './password.js';

const path = 'spec.storage';

/** Runs one Redis server for each resource. */
export const redisController = defineController(Redis, {
  owns: [StatefulSet, Service, Secret, PersistentVolumeClaim, CronJob, Job],
  // `secrets` lets the runtime watch the user's Secret, and restart Redis when the password changes.
  uses: { secrets: access(Secret, 'read'), ...serverUses },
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
      backup: backupOf(self, { ...spec, storage }, names, uses, pass),
      passwordSecretRef: password,
    });
    markDefaultVolume(scope, StatefulSet, names, volume);
    addRestoreImagePreflight(scope, names, pass);
    return { endpoint: server.endpoint, passwordSecret: password.name };
  },

  monitor: (self, uses, pass) => monitorRedis(self, uses, pass),

  status(self, report) {
    const { state, reason, message, status = {} } = report;
    const server = serverOf(self);
    const { names } = server;
    const volume = { path, storage: self.spec.storage, workload: report.child(StatefulSet, names.workload) };
    const warnings = [...dataWarnings(status), ...noVolumeWarnings(volume)];

    const advice = report.cause?.code === 'Progressing' && missingClassAdvice(report, names, volume);
    const cause = advice
      ? { reason, message: `${advice}. ${message}` }
      : fullVolumeCause(status, server, 'spec');
    const explains = cause && state !== 'refused' && state !== 'failed';
    return {
      ...status,
      warnings: warnings.length > 0 ? warnings : undefined,
      conditions: explains ? [{ type: 'Ready', status: 'False', ...cause }] : [],
    };
  },
});
