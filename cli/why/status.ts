// What the runtime says in a resource's status and Events, taken apart again.
import { readyCondition } from '../../src/controller/status.js';
import { describePath, fieldsAt, fieldsOf, membersOf, pathsOf } from '../../src/kube/managed-fields.js';
import type { ObjectName } from '../../src/runtime/record/types.js';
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

export function isUnseen({ metadata, status }: Branch['live']): boolean {
  const seen = status?.observedGeneration ?? readyCondition(status)?.observedGeneration;
  return seen !== undefined && seen < (metadata.generation ?? 0);
}

/** The object that a message starts with, as `describeObject` wrote it. */
function subjectOf(message: string): ObjectName | undefined {
  const [, kind, namespace, name] = /^(\w+) (?:([^\s/]+)\/)?([^\s/]+) /.exec(message) ?? [];
  return kind && name ? { kind, namespace, name } : undefined;
}

/** The first child that is not written until an earlier step is ready. */
export function heldChildOf({ live }: Branch): { object: ObjectName; message: string } | undefined {
  const { reason = '', message = '' } = readyCondition(live.status) ?? {};
  const object = ['WaitingForStep', 'StepFailed'].includes(reason) && subjectOf(message);
  const step = / waits for (\w+) (?:[^\s/]+\/)?(\S+):/.exec(message);
  return object && step ? { object, message: `it waits for ${step[1]} ${step[2]}` } : undefined;
}

/** The write that someone keeps undoing, if there is one. */
export async function contestOf(
  reader: Reader,
  catalog: Catalog,
  root: Branch,
): Promise<Contest | undefined> {
  const verdict = readyCondition(root.live.status);
  // A contest for the status itself can be told only by an Event.
  const event = root.warnings.findLast(
    ({ reason, message, last }) =>
      reason === 'Contested' &&
      message.includes('given another status') &&
      Date.now() - Date.parse(last) < contestMs,
  );
  const message = verdict?.reason === 'Contested' ? verdict.message : event?.message;
  if (!message) return undefined;
  const object = subjectOf(message);
  const rivals = / keeps being .+? by (.+?), so /.exec(message)?.[1]?.split(' and ') ?? [];
  const kinds = [root.kind, ...root.children.map(({ kind }) => kind), ...catalog.kinds];
  const kind = kinds.find((each) => each.kind === object?.kind);
  const live = object && kind && (await reader.get(kind, object.namespace, object.name));
  const entries = (live?.metadata.managedFields ?? []).filter(
    ({ manager = '', subresource }) =>
      rivals.includes(manager) && (subresource === 'status') === (verdict?.reason !== 'Contested'),
  );
  // A map or an item that it has made is listed as well as what is in it.
  const fields = entries.map(fieldsOf).flatMap((set) =>
    pathsOf(set)
      .filter((path) => membersOf(fieldsAt(set, path)).length === 0)
      .map(describePath),
  );
  // The Event outlasts the contest, and the rival's hold on the fields does not.
  return verdict?.reason === 'Contested' || fields.length > 0 ? { object, message, fields } : undefined;
}
