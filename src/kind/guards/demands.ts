// The rights that one write demands. `expression.ts` says the same in CEL, and a test holds the two together.
import { dig, isRecord } from '../../util/json.js';
import { canonical, childPath, type FieldRight } from '../openapi.js';
import { entriesAt, sharedDepth, type Field, type Step } from './fields.js';
import type { Guard } from './guards.js';

export interface Demand {
  /** What the writer set or changed, such as `spec.remoteWrite[0].url`. */
  readonly path: string;
  /** The field that names the object, if that is another. */
  readonly namedBy?: string;
  readonly right: FieldRight;
  readonly name?: string;
  /** Set if the field names one. */
  readonly namespace?: string;
  readonly value: unknown;
}

interface Value {
  /** Its path after each step. */
  readonly trail: readonly string[];
  readonly value: unknown;
  readonly stored: unknown;
}

function identity(step: Step, key: string | number, value: unknown): string | number {
  if (step.to !== 'items') return key;
  return canonical(step.keys.length > 0 ? step.keys.map((name) => dig(value, name)) : value);
}

function descend({ trail, value, stored }: Value, step: Step): Value[] {
  const before = new Map(entriesAt(step, stored).map(([key, each]) => [identity(step, key, each), each]));
  const path = trail.at(-1) ?? '';
  return entriesAt(step, value).map(([key, each]) => ({
    trail: [...trail, typeof key === 'number' ? `${path}[${key}]` : childPath(path, key)],
    value: each,
    stored: before.get(identity(step, key, each)),
  }));
}

function isChanged({ value, stored }: Value): boolean {
  return canonical(value) !== canonical(stored);
}

function isDefault(field: Field, { value }: Value): boolean {
  return field.defaults.some((each) => canonical(each) === canonical(value));
}

function isHarmless({ except }: FieldRight, { value }: Value): boolean {
  return except !== undefined && isRecord(value) && Object.keys(value).every((key) => except.includes(key));
}

function textAt(field: Field, inner: Field | undefined, { value }: Value): string | undefined {
  const names = inner?.steps
    .slice(field.steps.length)
    .flatMap((step) => (step.to === 'field' ? step.name : []));
  const text = names && dig(value, ...names);
  return typeof text === 'string' && text !== '' ? text : undefined;
}

/** What `guard` demands of whoever writes `object` over `stored`, which is undefined on create. */
export function* demandsOf(guard: Guard, object: object, stored: object | undefined): Generator<Demand> {
  const { field, right } = guard;
  const valuesOf = ({ steps }: Field): Value[] =>
    steps
      .reduce((found, step) => found.flatMap((each) => descend(each, step)), [
        { trail: [], value: object, stored },
      ] as Value[])
      .filter(({ value }) => value !== null && value !== '');
  // In a list, only the fields of the same item go together.
  const companions = guard.usedWith.map((other) => {
    const scope = ({ trail }: Value): string | undefined => trail[sharedDepth(field, other) - 1];
    const chosen = valuesOf(other).filter((each) => !isDefault(other, each));
    const changed = new Map(chosen.filter(isChanged).map((each) => [scope(each), each.trail.at(-1)]));
    return { scope, chosen: new Set(chosen.map(scope)), changed };
  });

  for (const each of valuesOf(field)) {
    const [name, namespace] = [textAt(field, guard.name, each), textAt(field, guard.namespace, each)];
    if (guard.name && name === undefined) continue;
    if (isHarmless(right, each)) continue;
    const path = each.trail.at(-1)!;
    // A default is the author's choice, until the writer says where it goes.
    const isChosen =
      !isDefault(field, each) || companions.some(({ scope, chosen }) => chosen.has(scope(each)));
    const other = companions.map(({ scope, changed }) => changed.get(scope(each))).find(Boolean);
    if (isChanged(each) && isChosen) yield { path, right, name, namespace, value: each.value };
    else if (other) yield { path: other, namedBy: path, right, name, namespace, value: each.value };
  }
}
