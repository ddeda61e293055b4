import { isDeepStrictEqual } from 'node:util';
import { Service } from 'cdk8s-operator-kit';
import type {
  Deployment,
  Frozen,
  PersistentVolumeClaim,
  Report,
  StatefulSet,
  StatusOf,
  Stored,
} from 'cdk8s-operator-kit';
import { MonitoringStack } from 'cdk8s-operator-kit/constructs';
import { defined } from '../shared/fields.js';
import { dataWarnings, fullVolumeCause } from '../shared/server.js';
import { missingClassAdvice, noVolumeWarnings } from '../shared/volume.js';
import { serverOf } from './autoscaling.js';
import type { GoUses } from './from-go.js';
import type { MonitorStack } from './kind.js';
import { noBoundWarnings } from './running-pods.js';
import { programs, volumeOf, workloadKinds, type Program } from './volumes.js';

type Stack = Frozen<Stored<typeof MonitorStack>>;
type Status = StatusOf<typeof MonitorStack>;
type StackReport = Report<
  typeof MonitorStack,
  typeof StatefulSet | typeof Deployment | typeof Service | typeof PersistentVolumeClaim
>;

const titles = { prometheus: 'Prometheus', grafana: 'Grafana' };

interface Component {
  readonly status: NonNullable<Status['prometheusStatus']>;
  /** Set while it rolls out. */
  readonly delay?: { readonly stuck: boolean; readonly message: string };
  /** Whether this is not its first start. */
  readonly established?: boolean;
}

/** From what is in the cluster, which after a refused change is not what the spec says. */
function component(program: Program, self: Stack, report: StackReport): Component {
  const kind = workloadKinds[program];
  const names = MonitoringStack.names({ name: self.metadata.name })[program];
  const workload = report.child(kind, names.workload);
  const rollout = report.rollout(kind, names.workload);
  if (!workload || !rollout) {
    return {
      status: { ready: false, replicas: 0, message: self.spec[program].enabled ? 'Not created' : 'Disabled' },
    };
  }
  // While it waits for the Go operator's Prometheus to end, it has no replica.
  const idle = workload.spec?.replicas === 0;
  const { state, message = idle ? 'Not started' : 'Ready' } = rollout;
  const ready = state === 'ready' && !idle;
  const port = report.child(Service, names.service)?.spec?.ports?.[0]?.port;
  return {
    status: {
      ready,
      replicas: workload.status?.readyReplicas ?? 0,
      message,
      ...(port && { endpoint: `http://${names.service}.${self.metadata.namespace}.svc:${port}` }),
    },
    delay: ready ? undefined : { stuck: state === 'stuck', message: `${titles[program]}: ${message}` },
    established: ready || workload.metadata.generation !== 1,
  };
}

export function stackStatus(self: Stack, report: StackReport, uses: GoUses): Status {
  const prometheus = component('prometheus', self, report);
  const grafana = component('grafana', self, report);
  let { state, reason, message } = report;
  const delays = [prometheus.delay, grafana.delay].filter((delay) => delay !== undefined);
  const code = report.cause?.code;
  if (delays.length > 0 && (code === 'Progressing' || code === 'RolloutStuck')) {
    // A claim whose volume is lost is stuck too, and only the runtime's message says so.
    const stuck = delays.some((delay) => delay.stuck);
    if (stuck || state !== 'stuck') message = delays.map((delay) => delay.message).join('. ');
    if (stuck) [state, reason] = ['stuck', 'RolloutStuck'];
  }
  const isStalled = state === 'stuck';
  const names = MonitoringStack.names({ name: self.metadata.name });
  const volumes = programs.map((program) => ({ program, ...volumeOf(program, self, uses, report) }));
  if (code === 'Progressing' && !isStalled) {
    const advice = volumes.flatMap(
      (volume) => (volume.enabled && missingClassAdvice(report, names[volume.program], volume)) || [],
    );
    message = [...advice, message].join('. ');
  }
  const { autoscaling, volume, backup, restore } = report.status ?? {};
  const full = fullVolumeCause({ autoscaling, volume }, serverOf(self), 'spec.prometheus');
  if (full && state !== 'refused' && state !== 'failed')
    [state, reason, message] = ['stuck', full.reason, full.message];
  const running = report.child(workloadKinds.prometheus, names.prometheus.workload)?.spec?.template;
  const warnings = [
    ...dataWarnings({ backup, restore }),
    ...noBoundWarnings(running, volume),
    ...volumes.flatMap(noVolumeWarnings),
  ];

  // New sizes alone do not move lastUpdated.
  const {
    phase: before,
    lastUpdated,
    observedGeneration,
    conditions,
    autoscaling: sizes,
    ...stored
  } = self.status ?? {};
  const updating =
    before === 'Failed' ? prometheus.established || grafana.established : before && before !== 'Pending';
  const phase =
    state === 'ready' ? 'Ready' : state !== 'waiting' ? 'Failed' : updating ? 'Updating' : 'Pending';
  const fields = {
    volume,
    backup,
    restore,
    warnings: warnings.length > 0 ? warnings : undefined,
    message: message.slice(0, 2000).replace(/[\ud800-\udbff]$/, '') || 'The current spec has rolled out',
    prometheusStatus: full
      ? { ...prometheus.status, ready: false, message: full.message }
      : prometheus.status,
    grafanaStatus: grafana.status,
  };
  const same =
    phase === before &&
    observedGeneration === self.metadata.generation &&
    isDeepStrictEqual(defined(fields), stored);
  return {
    ...fields,
    autoscaling,
    phase,
    lastUpdated: same && lastUpdated ? lastUpdated : new Date().toISOString().replace(/\.\d+/, ''),
    conditions: [
      { type: 'Ready', status: state === 'ready' ? 'True' : 'False', reason, message },
      ...(isStalled ? [{ type: 'Stalled', status: 'True', reason, message } as const] : []),
    ],
  };
}
