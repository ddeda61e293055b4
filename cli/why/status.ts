// What the runtime has recorded of why a resource is not ready.
import type { Cause, CauseCode } from '../../src/controller/cause.js';
import { controllerOf } from '../../src/controller/ownership.js';
import { readyCondition } from '../../src/controller/status.js';
import { isSameObject, nameOf, type ObjectName } from '../../src/kube/kind.js';
import { describePath, fieldsAt, fieldsOf, membersOf, pathsOf } from '../../src/kube/managed-fields.js';
import { dig } from '../../src/util/json.js';
import type { Catalog } from './kinds.js';
import type { Reader } from './reader.js';
import type { Branch } from './tree.js';

export interface Contest {
  readonly object?: ObjectName;
  readonly message: string;
  /** Those that the rivals hold. */
  readonly fields: readonly string[];
}

// The longest that the runtime waits between two corrections, after each of which it complains again.
const contestMs = 16 * 60_000;

export function hasStaleStatus({ metadata, status }: Branch['live']): boolean {
  const seen = status?.observedGeneration ?? readyCondition(status)?.observedGeneration;
  return seen !== undefined && seen < (metadata.generation ?? 0);
}

export function causeOf({ status }: Branch['live']): Cause | undefined {
  return status?.opkit?.cause;
}

/** The operator may add what a crashed container printed, as only it can blank the Secrets in that. */
export function withStatusDetail(message: string, at: Branch, root: Branch): string {
  const stated = readyCondition(root.live.status)?.message ?? '';
  const [, detail] = stated.split(`${at.live.kind} ${at.live.metadata.name}: ${message}`);
  return detail?.startsWith(': ') ? message + detail : message;
}

/** What a controller of this kit says is wrong, though the resource may be ready. */
export function warningsIn({ live: { status } }: Branch): string[] {
  const warnings = status?.childKinds && dig(status, 'warnings');
  return Array.isArray(warnings) ? warnings.filter((each) => typeof each === 'string') : [];
}

/** For a server whose memory is set by autoscaling, which would override a limit in the spec. */
export function autoscalerAdvice(at: Branch, root: Branch, spec: string): string | undefined {
  const isServer = at === root || controllerOf(at.live)?.kind === 'StatefulSet';
  const memory = dig(root.live, 'status', 'autoscaling', 'memory');
  if (!isServer || !dig(memory, 'applied')) return undefined;
  return dig(memory, 'reason') === 'AtMaximum'
    ? `Raise autoscaling.memory.max in ${spec}, or have it use less`
    : 'Autoscaling sets its memory, and raises it after a kill: see status.autoscaling.memory';
}

const holds: Partial<Record<CauseCode, string>> = {
  SecretMissing: 'it waits for a Secret',
  ConfigMapMissing: 'it waits for a ConfigMap',
  ImmutableField: 'its update is refused',
  Conflict: 'its update is refused',
};

/** The first child that is not written as it is rendered, however well its earlier form runs. */
export function heldChildOf({ live }: Branch): { object: ObjectName; message: string } | undefined {
  const { code, object, step } = causeOf(live) ?? {};
  const message = step ? `it waits for ${step.kind} ${step.name}` : code && holds[code];
  return object && message ? { object, message } : undefined;
}

/** The write that someone keeps undoing, if there is one. */
export async function contestOf(
  reader: Reader,
  catalog: Catalog,
  root: Branch,
): Promise<Contest | undefined> {
  const isInStatus = causeOf(root.live)?.code === 'Contested';
  // A contested status write is reported only by an Event.
  const { cause, message = '' } = isInStatus
    ? { cause: causeOf(root.live), message: readyCondition(root.live.status)?.message }
    : (root.warnings.findLast(
        (each) =>
          each.cause?.code === 'Contested' &&
          isSameObject(each.cause.object, nameOf(root.live)) &&
          Date.now() - Date.parse(each.last) < contestMs,
      ) ?? {});
  if (!cause) return undefined;
  const { object, managers } = cause;
  const kinds = [root.kind, ...root.children.map(({ kind }) => kind), ...catalog.kinds];
  const kind = kinds.find((each) => each.kind === object?.kind);
  const live = object && kind && (await reader.get(kind, object.namespace, object.name));
  const entries = (live?.metadata.managedFields ?? []).filter(
    ({ manager = '', subresource }) =>
      Array.isArray(managers) && managers.includes(manager) && (subresource === 'status') !== isInStatus,
  );
  // A map or an item that it has made is listed as well as what is in it.
  const fields = entries.map(fieldsOf).flatMap((set) =>
    pathsOf(set)
      .filter((path) => membersOf(fieldsAt(set, path)).length === 0)
      .map(describePath),
  );
  // The Event outlasts the contest, and the rival's hold on the fields does not.
  return isInStatus || fields.length > 0 ? { object, message, fields } : undefined;
}
