// The fields of built-in kinds that the API server refuses to change.
import { canonical } from '../kind/openapi.js';
import type { KubeObject } from '../kube/kind.js';
import { compareQuantities, isQuantity } from '../kube/quantity.js';
import { dig, isRecord } from '../util/json.js';
import type { Report } from './finding.js';

interface Field {
  /** What leaving it out means. */
  readonly fallback?: unknown;
  /** The cluster fills it in, or adds to it, so a live object holds more than the manifest did. */
  readonly filled?: boolean;
}

const exact: Field = {};
const filled: Field = { filled: true };

/** By `Kind.group`, then by path. */
const IMMUTABLE: Record<string, Record<string, Field>> = {
  PersistentVolumeClaim: {
    'spec.accessModes': exact,
    'spec.dataSource': filled,
    'spec.selector': exact,
    'spec.storageClassName': filled,
    'spec.volumeMode': { fallback: 'Filesystem' },
    'spec.volumeName': filled,
  },
  ConfigMap: {},
  Secret: { type: { fallback: 'Opaque' } },
  Service: { 'spec.loadBalancerClass': filled },
  'DaemonSet.apps': { 'spec.selector': exact },
  'Deployment.apps': { 'spec.selector': exact },
  'ReplicaSet.apps': { 'spec.selector': exact },
  'StatefulSet.apps': {
    'spec.selector': exact,
    'spec.serviceName': exact,
    'spec.podManagementPolicy': { fallback: 'OrderedReady' },
    'spec.volumeClaimTemplates': filled,
  },
  'Job.batch': {
    'spec.selector': filled,
    'spec.template': filled,
    'spec.completions': filled,
    'spec.completionMode': { fallback: 'NonIndexed' },
    'spec.podFailurePolicy': filled,
  },
  'IngressClass.networking.k8s.io': { 'spec.controller': exact },
  'RuntimeClass.node.k8s.io': { handler: exact },
  'ClusterRoleBinding.rbac.authorization.k8s.io': { 'roleRef.kind': exact, 'roleRef.name': exact },
  'RoleBinding.rbac.authorization.k8s.io': { 'roleRef.kind': exact, 'roleRef.name': exact },
  'PriorityClass.scheduling.k8s.io': { value: exact, preemptionPolicy: { fallback: 'PreemptLowerPriority' } },
  'StorageClass.storage.k8s.io': {
    provisioner: exact,
    parameters: exact,
    reclaimPolicy: { fallback: 'Delete' },
    volumeBindingMode: { fallback: 'Immediate' },
  },
};

const MAX_SHOWN = 200;

export function hasImmutableFields(groupKind: string): boolean {
  return Object.hasOwn(IMMUTABLE, groupKind);
}

function at(object: unknown, path: string): unknown {
  return dig(object, ...path.split('.')) ?? undefined;
}

/** The API server does not tell an empty list, map or string from a missing one. */
function isEmpty(value: unknown): boolean {
  if (typeof value === 'object' && value !== null) return Object.keys(value).length === 0;
  return value === undefined || value === null || value === '';
}

// What the API server adds to a claim template by itself. A manifest may spell these out or not.
const CLAIM_DEFAULTS: Record<string, unknown> = {
  apiVersion: 'v1',
  kind: 'PersistentVolumeClaim',
  volumeMode: 'Filesystem',
  status: { phase: 'Pending' },
};
// What it never adds, so that a live object has these only if a manifest gave them.
const NEVER_FILLED =
  /^(volumeClaimTemplates|template\..*\.(env|args|command|volumes|volumeMounts|initContainers)$)/;

/** Whether `after` means the same as `before`. With `lenient`, it may leave out what `before` has. */
function same(before: unknown, after: unknown, lenient: boolean, path: string): boolean {
  const mayBeFilled = lenient && !NEVER_FILLED.test(path);
  // Here alone an empty string counts: it asks for no class, and leaving it out asks for the default one.
  if (path.endsWith('storageClassName')) return before === after || (mayBeFilled && after === undefined);
  if (isEmpty(after) && (isEmpty(before) || mayBeFilled)) return true;
  if (Array.isArray(before) && Array.isArray(after)) {
    return before.length === after.length && before.every((item, i) => same(item, after[i], lenient, path));
  }
  if (isRecord(before) && isRecord(after)) {
    return Object.keys({ ...before, ...after }).every((key) => {
      const fallback = path.startsWith('volumeClaimTemplates') ? CLAIM_DEFAULTS[key] : undefined;
      const [old, next] = [before[key], after[key]].map((value) =>
        isEmpty(value) ? (fallback ?? value) : value,
      );
      return same(old, next, lenient, `${path}.${key}`);
    });
  }
  const isAmount = /\.(requests|limits)\./.test(path) && isQuantity(before) && isQuantity(after);
  return isAmount ? compareQuantities(before, after) === 0 : before === after;
}

function change(before: unknown, after: unknown): string {
  const text = ` from ${canonical(before) ?? 'none'} to ${canonical(after) ?? 'none'}`;
  return text.length > MAX_SHOWN ? '' : text;
}

/** A Secret's or ConfigMap's keys and bytes, however the manifest spells them. */
function contents(object: KubeObject): string {
  const encoded = Object.entries(at(object, 'stringData') ?? {}).map(([key, text]) => [
    key,
    Buffer.from(String(text)).toString('base64'),
  ]);
  return canonical([
    { ...(at(object, 'data') ?? {}), ...Object.fromEntries(encoded) },
    at(object, 'binaryData') ?? {},
  ]);
}

function compareSpecial(before: KubeObject, after: KubeObject, report: Report): void {
  const both = (path: string): [unknown, unknown] => [at(before, path), at(after, path)];
  if (
    at(before, 'immutable') === true &&
    (at(after, 'immutable') !== true || contents(before) !== contents(after))
  ) {
    report('breaking', 'it is marked immutable, and its data or that mark changed; give it a new name');
  }
  if (before.kind === 'Service' && !both('spec.type').includes('ExternalName')) {
    const [old, next] = both('spec.clusterIP');
    // With no address given, the cluster keeps the one it has, and that includes None.
    if (!isEmpty(next) && old !== next)
      report('breaking', `spec.clusterIP is immutable, and changed${change(old, next)}`);
    else if (old === 'None' && isEmpty(next))
      report('warning', 'it stays headless until it is deleted and made again');
    const selectors = both('spec.selector');
    if (!same(...selectors, false, '')) {
      report('warning', `spec.selector changed${change(...selectors)}, so it may miss the running Pods`);
    }
  }
  const [oldSize, newSize] = both('spec.resources.requests.storage');
  if (isQuantity(oldSize) && isQuantity(newSize) && compareQuantities(newSize, oldSize) < 0) {
    report('breaking', `a claim cannot shrink, and its storage changed${change(oldSize, newSize)}`);
  }
}

/** Reports the changes that the API server would refuse. `live` says that `before` came from a cluster. */
export function compareImmutable(
  groupKind: string,
  before: KubeObject,
  after: KubeObject,
  live: boolean,
  report: Report,
): void {
  if (!hasImmutableFields(groupKind)) return;
  for (const [path, field] of Object.entries(IMMUTABLE[groupKind] ?? {})) {
    const [old, next] = [before, after].map((object) => at(object, path) ?? field.fallback);
    if (same(old, next, live && field.filled === true, path.replace(/^spec\./, ''))) continue;
    // A Pod template may hold secrets in its environment.
    report(
      'breaking',
      `${path} is immutable, and changed${path === 'spec.template' ? '' : change(old, next)}`,
    );
  }
  compareSpecial(before, after, report);
}
