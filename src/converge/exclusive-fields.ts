// Which stored fields may be why the server finds an apply invalid. Metadata and data are never among them: an apply can
// fail for their size, and that is no reason to remove what others keep there.
import { fieldsAt, fieldsOf, type FieldPath } from '../kube/managed-fields.js';
import { dig, isRecord } from '../util/json.js';
import { isEmptyList } from './desired.js';
import { isSpecField, pairsOf, valueAtPath, type Comparison } from './fields.js';
import { exchanged } from './hand-over.js';

/**
 * What may stand in the way of an apply that the server finds invalid: whatever we do not want beside a field or an
 * item that we would add, or beside a `type` that we would change. Only the server knows which fields exclude each other.
 */
export function exclusiveFields(comparison: Comparison): FieldPath[] {
  return pairsOf(comparison).flatMap((pair) => {
    const { path, want, have } = pair;
    if (!isSpecField(path)) return [];
    if (!isRecord(want) || !isRecord(have)) {
      const { gone, added } = exchanged(pair);
      return gone.length > 0 ? added.map((member) => [...path, member]) : [];
    }
    const clashes = Object.keys(want).some((name) =>
      have[name] === undefined ? !isEmptyList(want[name]) : name === 'type' && want.type !== have.type,
    );
    const unwanted = clashes ? Object.keys(have).filter((name) => dig(want, name) === undefined) : [];
    return unwanted.map((name) => [...path, `f:${name}`]);
  });
}

/**
 * What others have added beside a value of ours that they changed, and that may be valid only with their value:
 * `privileged` beside `allowPrivilegeEscalation`, or a request above our limit.
 */
export function dependentFields(comparison: Comparison): FieldPath[] {
  const isAdded = (path: FieldPath): boolean =>
    valueAtPath(comparison.desired, path) === undefined &&
    comparison.entries.some((entry) => fieldsAt(fieldsOf(entry), path));
  return pairsOf(comparison).flatMap(({ path, want, have }) => {
    if (!isSpecField(path) || !isRecord(want) || !isRecord(have)) return [];
    const changed = Object.keys(want).filter(
      (name) => typeof want[name] !== 'object' && want[name] !== have[name],
    );
    const opposite = opposites.get(path.at(-1) ?? '');
    const beside = opposite
      ? changed.map((name) => [...path.slice(0, -1), opposite, `f:${name}`])
      : Object.keys(changed.length > 0 ? have : {}).map((name) => [...path, `f:${name}`]);
    return beside.filter(isAdded);
  });
}

const opposites = new Map([
  ['f:limits', 'f:requests'],
  ['f:requests', 'f:limits'],
]);
