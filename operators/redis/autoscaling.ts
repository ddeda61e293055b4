import {
  compareQuantities,
  TerminalError,
  type Frozen,
  type Handle,
  type Secret,
  type Stored,
} from 'cdk8s-operator-kit';
import { RedisServer } from 'cdk8s-operator-kit/constructs';
import { autoscalingProblems } from '../shared/autoscaling/fields.js';
import { readRedis, redisNeed, type Target, type Usage } from '../shared/autoscaling/metrics.js';
import {
  appliedMemory,
  appliesMemory,
  autoscaled,
  type Children,
  type Server,
} from '../shared/autoscaling/sizes.js';
import { monitorServer, type ServerHandles, type ServerPass, type ServerStatus } from '../shared/server.js';
import type { Redis } from './kind.js';

type Self = Frozen<Stored<typeof Redis>>;
type Spec = Self['spec'];

/** Under a limit that autoscaling has set, a burst of writes is refused and does not get the server killed. */
const autoscaledMaxmemory = '75%';

/** The share of the memory limit that `maxmemory` is or will be, if it follows the limit. */
function maxmemoryShare(server: Server<Spec>, pass: Children): number | undefined {
  const text = String(server.spec.maxmemory ?? (appliesMemory(server, pass) ? autoscaledMaxmemory : ''));
  return text.endsWith('%') ? parseInt(text) / 100 : undefined;
}

/** The spec with the sizes that autoscaling has reached, and the `maxmemory` to go with them. */
export function sizedSpec(self: Self, pass: Children): Spec {
  const server = serverOf(self);
  const { maxmemory, autoscaling } = server.spec;
  const [problem] = autoscalingProblems(server.spec);
  if (problem) throw new TerminalError('InvalidSpec', `spec.${problem.path} ${problem.message}`);
  const spec = autoscaled(server, pass);
  if (!appliesMemory(server, pass) || !autoscaling?.memory) return spec;

  if (maxmemory && !maxmemoryShare(server, pass)) {
    if (compareQuantities(maxmemory, autoscaling.memory.min) < 0) return spec;
    const message = `spec.maxmemory is ${maxmemory}, which autoscaling.memory.min cannot hold; use less, or a share of the limit such as 75%`;
    throw new TerminalError('InvalidSpec', message);
  }
  if (appliedMemory(server, pass)) return { ...spec, maxmemory: maxmemory ?? autoscaledMaxmemory };
  // A share has to wait until the first metrics have brought a limit.
  return spec.resources?.limits?.memory ? spec : { ...spec, maxmemory: undefined };
}

export function monitorRedis(
  self: Self,
  handles: ServerHandles & { readonly secrets: Handle<typeof Secret, 'read'> },
  pass: ServerPass,
): Promise<ServerStatus> {
  const server = serverOf(self);
  const share = maxmemoryShare(server, pass);
  const { name, key } = self.spec.passwordSecretRef ?? { name: server.names.passwordSecret, key: 'password' };
  const read = async (target: Target): Promise<Usage> => {
    const password = (await handles.secrets.get(name))?.data?.[key] ?? '';
    return readRedis(target, Buffer.from(password, 'base64'), share);
  };
  const needFor = (bytes: number): number => redisNeed(bytes, share);
  return monitorServer(self, server, { read, needFor, probesVolume: true }, handles, pass);
}

export function serverOf({ metadata: { name }, spec, status }: Self): Server<Spec> {
  return { spec, status: status?.autoscaling, names: RedisServer.names({ name }) };
}
