// A plain create costs the server about a quarter less than an apply, but leaves a poorer record of which fields
// are ours. These say when that record will do.
import type { KubeObject } from '../kube/kind.js';
import { digest } from '../util/digest.js';
import { isRecord } from '../util/json.js';

/** Fields that the server stores even when they are false, zero or empty. It drops most others. */
const keptWhenZero = new Set([
  'allowPrivilegeEscalation',
  'automountServiceAccountToken',
  'emptyDir',
  'enableServiceLinks',
  'optional',
  'privileged',
  'readOnlyRootFilesystem',
  'replicas',
]);

/** Whether a create would put all of `object` on record, so that a field that is missing later is drift. */
export function mayCreatePlainly(object: KubeObject): boolean {
  const recorded = (value: unknown, key: string): boolean => {
    if (Array.isArray(value)) return value.every((item) => recorded(item, ''));
    const entries = isRecord(value) ? Object.entries(value) : undefined;
    if (entries?.length) return entries.every(([name, field]) => recorded(field, name));
    return (!entries && !!value) || (value !== null && keptWhenZero.has(key));
  };
  // Other groups may have list keys that `outlineOf` takes for plain values, or defaults that must not be redone.
  return /^(apps\/)?v1$/.test(object.apiVersion) && recorded(object, '');
}

/** A digest of `object` without the values that cannot name a field. While it stays, no field was dropped. */
export function outlineOf(object: KubeObject): string {
  const outline = (value: unknown, inList: boolean): string => {
    if (Array.isArray(value)) return `[${value.map((item) => outline(item, true)).join()}]`;
    if (!isRecord(value)) return inList ? JSON.stringify(value) : '';
    let text = '';
    for (const [key, field] of Object.entries(value)) {
      // Any plain value in a list's item may be that item's key, but for the two that change most.
      const mayBeKey = inList && !isRecord(field) && key !== 'image' && key !== 'value';
      text += `${JSON.stringify(key)}:${outline(field, mayBeKey)},`;
    }
    return `{${text}}`;
  };
  return digest(outline(object, false)).slice(0, 12);
}
