// The server's refusals, in words that say what to do.
import type { ManagedFieldsEntry } from 'kubernetes-types/meta/v1.js';
import { hasCause, isApiError } from '../client/errors.js';
import { groupKindOf } from '../kube/groups.js';
import type { KubeObject } from '../kube/kind.js';
import { describePath, fieldsAt, fieldsOf, type FieldPath } from '../kube/managed-fields.js';
import { messageOf } from '../util/errors.js';
import { dig, isRecord } from '../util/json.js';

export interface Conflict {
  readonly field: string;
  readonly manager: string;
}

export function conflictsOf(error: unknown): Conflict[] {
  if (!isApiError(error, 'Conflict')) return [];
  return (error.status.details?.causes ?? [])
    .filter(({ reason }) => reason === 'FieldManagerConflict')
    .map(({ field = '', message = '' }) => ({ field, manager: /"(.*?)"/.exec(message)?.[1] ?? message }));
}

const immutable =
  /immutable|may not change|cannot change|updates to .* are forbidden|updates to \w+ are forbidden|may not be changed|cannot be changed/i;

/** The fields that the server refused to change. */
export function immutableFields(error: unknown): string[] {
  if (!isApiError(error, 'Invalid')) return [];
  const causes = (error.status.details?.causes ?? []).filter(({ message = '' }) =>
    // The start of the message quotes the user's value, which may hold any word.
    immutable.test(message.replace(/^Invalid value: [^]*["}\]]: /, '')),
  );
  return [...new Set(causes.map(({ field = 'a field' }) => field))];
}

export function invalidFields(error: unknown): string[] {
  const causes = isApiError(error, 'Invalid') ? error.status.details?.causes : [];
  return [...new Set(causes?.flatMap(({ field }) => field ?? []))];
}

/** Which of `paths` the managers of `entries` own. */
export function conflictsOver(
  paths: readonly FieldPath[],
  entries: readonly ManagedFieldsEntry[],
): Conflict[] {
  return paths.flatMap((path) =>
    entries
      .filter((entry) => fieldsAt(fieldsOf(entry), path))
      .map(({ manager = '' }) => ({ field: describePath(path), manager })),
  );
}

export function conflictMessage(conflicts: readonly Conflict[]): string {
  const owners = conflicts.map(({ field, manager }) => `${field} is owned by "${manager}"`);
  return `conflict: ${owners.join(', ')}; leave the field out, or take it over with --force-conflicts`;
}

export function isNamespaceTerminating(error: unknown): boolean {
  return hasCause(error, 'NamespaceTerminating');
}

export function explain(error: unknown, object: KubeObject): string {
  const conflicts = conflictsOf(error);
  if (conflicts.length > 0) return conflictMessage(conflicts);
  const message = messageOf(error);
  const rule = missingRule(error, object);
  if (rule) return `${message.replace(/: $/, '')}; add the rule ${rule}`;
  // A refused patch is quoted whole, with all the object's data.
  const short = message.replace(/patch: Invalid value: "(?:[^"\\]|\\.)*": /, '');
  return isApiError(error) && groupKindOf(object) === 'Secret' ? withoutValues(short, object) : short;
}

function missingRule(error: unknown, object: KubeObject): string | undefined {
  if (!isApiError(error, 'Forbidden')) return undefined;
  const { message, status } = error;
  const denied = /cannot (\w+) resource "(.*?)" in API group "(.*?)"(?: in the namespace "(.*?)")?/.exec(
    message,
  );
  // Older servers give no reason when an apply may patch, but may not create.
  if (!denied && !message.endsWith('is forbidden: ')) return undefined;
  const [verb, resource, group = '', namespace] = denied?.slice(1) ?? [
    'create',
    status.details?.kind,
    status.details?.group,
    object.metadata.namespace,
  ];
  const role = namespace ? `a Role in the namespace ${namespace}` : 'a ClusterRole';
  return `{apiGroups: ["${group}"], resources: ["${resource}"], verbs: ["${verb}"]} to ${role}`;
}

/** Admission webhooks and policies may quote what they refuse. */
function withoutValues(message: string, secret: KubeObject): string {
  for (const [field, from, to] of [
    ['data', 'base64', 'utf8'],
    ['stringData', 'utf8', 'base64'],
  ] as const) {
    const values = dig(secret, field);
    for (const value of Object.values(isRecord(values) ? values : {})) {
      if (typeof value !== 'string') continue;
      for (const form of [value, Buffer.from(value, from).toString(to)]) {
        if (form.length >= 4) message = message.replaceAll(form, '***');
      }
    }
  }
  return message;
}
