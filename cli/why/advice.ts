// What to do about each cause.
import { pausedAnnotation } from '../../src/controller/ownership.js';
import { resourceName, type Kind, type ObjectName } from '../../src/kube/kind.js';
import type { Diagnosis } from '../../src/kube/rollout.js';

/** Where a cause lies. */
export interface AdviceContext extends Pick<Diagnosis, 'pod' | 'container'> {
  readonly kind: Kind;
  readonly object: ObjectName;
  /** What to edit, as a child would be put back: `the spec of Redis cache`. */
  readonly spec: string;
  /** The flags that choose the cluster, as the user gave them. */
  readonly cluster: readonly string[];
  /** The command for the operator's log, if it is known where that runs. */
  readonly operatorLog?: string;
  /** Its status says that waiting will not help. */
  readonly stalled: boolean;
  /** Some of the tree could not be read. */
  readonly partial: boolean;
}

/** A command that is safe to paste, whatever the names in it. */
export function kubectl(
  cluster: readonly string[],
  namespace: string | undefined,
  ...args: string[]
): string {
  return ['kubectl', ...cluster, ...(namespace ? ['-n', namespace] : []), ...args]
    .map((word) => (/^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`))
    .join(' ');
}

/** Kubernetes gives these causes only in words, which are the same in a Pod, in an Event and in a status that quotes them. */
const symptoms: readonly (readonly [reason: string, pattern: RegExp])[] = [
  ['ImagePullFailed', /ImagePullBackOff|InvalidImageName|ErrImage/],
  ['QuotaExceeded', /(exceeded|failed) quota/],
  ['SecretMissing', /secret "[^"]*" not found|couldn't find key \S+ in Secret|non-existent secret key/],
  [
    'ConfigMapMissing',
    /configmap "[^"]*" not found|couldn't find key \S+ in ConfigMap|non-existent config key/,
  ],
  ['VolumeUnbound', /unbound \w+ PersistentVolumeClaims|persistentvolumeclaim "[^"]*" not found/],
  ['Unschedulable', /nodes are available|no nodes available/],
  ['ProbeFailing', /probe (failed|errored)/],
  ['Forbidden', /is forbidden: User "/],
];

export function symptomOf({
  symptom,
  message = '',
}: Pick<Diagnosis, 'symptom' | 'message'>): string | undefined {
  // The message of a crash ends in whatever the container has printed.
  if (symptom === 'Crashing') return symptom;
  return symptoms.find(([, pattern]) => pattern.test(message))?.[0] ?? symptom;
}

export function adviceFor(reason: string, context: AdviceContext): string {
  const { kind, object, spec, cluster, operatorLog, stalled, partial, container } = context;
  const run = (...args: string[]): string => kubectl(cluster, object.namespace, ...args);
  const target = `${resourceName(kind)}/${object.name}`;
  const log = operatorLog ? `Read the operator's log: ${operatorLog}` : "Read the operator's log";
  const pod = object.kind === 'Pod' ? object.name : context.pod;
  const podLog = (...flags: string[]): string =>
    run('logs', pod ?? target, ...(container ? ['-c', container] : ['--all-containers']), ...flags);

  switch (reason) {
    case 'ImagePullFailed':
      return `Correct the image in ${spec}. For a private registry, give the Pod a pull Secret`;
    case 'OOMKilled':
      return `Raise the memory limit in ${spec}, or have it use less`;
    case 'Crashing':
      return `Read its log: ${podLog()} (add --previous if it runs again)`;
    case 'ProbeFailing':
      return `Unless it is only starting, read its log: ${podLog()}`;
    case 'QuotaExceeded':
      return `Raise the quota, or change the resources in ${spec}. See ${run('describe', 'resourcequota')}`;
    case 'PodRefused':
      return `Change ${spec} so that its Pods are admitted, or change the policy that refuses them`;
    case 'SecretMissing':
    case 'ConfigMapMissing':
      return `Create that ${reason.replace('Missing', '')} with the keys that are used, or name another in ${spec}`;
    case 'VolumeUnbound':
      return `Check that the claim exists, and that its class exists and has a provisioner: ${run('get', 'pvc,storageclass')}`;
    case 'Unschedulable':
      return `Ask for less in ${spec}, check its node selector and tolerations, or add a node`;
    case 'Forbidden':
      return "Give the operator that right: apply its release's manifests again, which hold its roles and bindings";
    case 'KindMissing':
      return 'Install that CRD. The operator notices by itself';
    case 'NamespaceNotWatched':
      return 'Have the operator watch that namespace, or name one that it does';
    case 'Contested':
      return `Stop the other writer, or put what it wants in ${spec}`;
    case 'Paused':
      return `When it may go on: ${run('annotate', target, `${pausedAnnotation}-`)}`;
    case 'Deleting':
      return 'Wait for the controller of each finalizer. Removing one by hand leaves behind what it would clean up';
    case 'Unseen':
      return `Wait a moment. If it stays so, check that its controller runs. ${log}`;
    case 'ReconcileError':
    case 'InvalidChild':
      return log;
    case 'SelfTriggering':
      return "Have the controller's code give the same result each time, with no clock or random value in it";
    case 'Progressing':
      return partial
        ? 'The cause may lie in what could not be read; see the end'
        : 'Wait: nothing has failed so far. --watch follows it';
    default:
      return stalled
        ? `Waiting will not help. Do as the message says, or change ${spec}`
        : `See ${run('describe', target)}`;
  }
}
