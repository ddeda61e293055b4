import {
  access,
  defineController,
  PersistentVolumeClaim,
  Secret,
  Service,
  StatefulSet,
  TerminalError,
} from 'cdk8s-operator-kit';
import { RedisServer } from 'cdk8s-operator-kit/constructs';
import { renderPassword } from '../shared/password.js';
import { explainRollout, workloadPods } from '../shared/rollout.js';
import { settleVolume } from '../shared/volume.js';
import { Redis } from './kind.js';
import { checkPassword } from './password.js';

/** Runs one Redis server for each resource. */
export const redisController = defineController(Redis, {
  owns: [StatefulSet, Service, Secret, PersistentVolumeClaim],
  // `secrets` lets the runtime watch the user's Secret, and restart Redis when the password changes.
  uses: { secrets: access(Secret, 'read'), pods: workloadPods },

  async render(scope, { metadata: { name }, spec }, { secrets }, pass) {
    const [problem] = RedisServer.check(spec);
    if (problem) throw new TerminalError('InvalidSpec', `spec.${problem.path} ${problem.message}`);

    const identity = { name, managedBy: 'redis-operator' };
    const names = RedisServer.names(identity);
    const password = renderPassword(scope, pass, names, { ref: spec.passwordSecretRef });
    const secret =
      pass.child(Secret, password.name) ?? (spec.passwordSecretRef && (await secrets.get(password.name)));
    checkPassword(password, secret?.data?.[password.key]);
    const storage = settleVolume(scope, pass, names, { path: 'spec.storage', storage: spec.storage });
    const server = new RedisServer(scope, 'server', {
      ...spec,
      ...identity,
      storage,
      passwordSecretRef: password,
    });
    return { endpoint: server.endpoint, passwordSecret: password.name };
  },

  status(self, report, { pods }) {
    const { endpoint, passwordSecret } = report.status ?? self.status ?? {};
    const fields = { endpoint, passwordSecret };
    const names = RedisServer.names({ name: self.metadata.name });
    const workload = report.child(StatefulSet, names.workload);
    if (!workload || report.reason !== 'Progressing') return fields;
    const { state, message } = explainRollout(StatefulSet, workload, names, pods);
    if (state !== 'stuck') return fields;
    return { ...fields, conditions: [{ type: 'Ready', status: 'False', reason: 'RolloutStuck', message }] };
  },
});
