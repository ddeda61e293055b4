// A guard in CEL, for a webhook's `matchConditions`: true when the writer may lack a right that the write demands.
// It keeps to what Kubernetes 1.28 compiles, which has no optional types, and no way to slice or flatten a list.
import { isRecord } from '../../util/json.js';
import { celName } from '../cel.js';
import { canonical, type FieldRight } from '../openapi.js';
import { isUntyped, sharedDepth, type Field, type Step } from './fields.js';
import type { Guard } from './guards.js';

/** A name that is repeated among this many counts once. CEL has no ranges, so their indexes are spelled out. */
const INDEXES = [...Array(32).keys()];

const all = (...parts: (string | false)[]): string => parts.filter(Boolean).join(' && ');
const any = (parts: readonly string[]): string =>
  parts.length === 1 ? parts[0]! : `(${parts.join(' || ')})`;

/** The members of a list or map literal must have one type, so each is `dyn`. */
function literal(value: unknown): string {
  const member = (inner: unknown): string => `dyn(${literal(inner)})`;
  if (Array.isArray(value)) return `[${value.map(member).join(', ')}]`;
  if (!isRecord(value)) return JSON.stringify(value);
  return `{${Object.entries(value)
    .map(([key, inner]) => `${literal(key)}: ${member(inner)}`)
    .join(', ')}}`;
}

function select(parent: string, name: string): string {
  return celName(name) === name ? `${parent}.${name}` : `${parent}[${literal(name)}]`;
}

/** What must hold of `parent` for `step` to be taken. */
function canTake(parent: string, step: Step): string {
  const typed = step.untyped && `type(${parent}) == ${step.to === 'items' ? 'list' : 'map'}`;
  if (step.to !== 'field' || step.defaulted) return all(typed);
  const { name } = step;
  return all(
    typed,
    celName(name) === name ? `has(${select(parent, name)})` : `${literal(name)} in ${parent}`,
  );
}

/** The value after `steps`. The variable of a list or map is named for its depth, so that fields can share it. */
function valueOf(steps: readonly Step[]): string {
  return steps.reduce((parent, step, depth) => {
    if (step.to === 'field') return select(parent, step.name);
    return step.to === 'items' ? `v${depth}` : `${parent}[v${depth}]`;
  }, 'object');
}

/** Whether `test` holds for some value of the field. The first `depth` steps have been taken. */
function some({ steps }: Field, depth: number, test: string): string {
  return steps.reduceRight((inner, step, index) => {
    if (index < depth) return inner;
    const parent = valueOf(steps.slice(0, index));
    return all(canTake(parent, step), step.to === 'field' ? inner : `${parent}.exists(v${index}, ${inner})`);
  }, test);
}

/** `text` for each value of the field, joined. */
function joined({ steps }: Field, text: string): string {
  return steps.reduceRight((inner, step, index) => {
    const parent = valueOf(steps.slice(0, index));
    const whole = step.to === 'field' ? inner : `${parent}.map(v${index}, ${inner}).join('')`;
    const condition = canTake(parent, step);
    return condition ? `(${condition} ? ${whole} : '')` : whole;
  }, text);
}

function isStored(steps: readonly Step[], depth: number, old: string): string {
  const step = steps[depth];
  if (!step) return `${old} == ${valueOf(steps)}`;
  const rest = (next: string): string => isStored(steps, depth + 1, next);
  const [item, oldItem] = [`v${depth}`, `old${depth}`];
  if (step.to === 'field') return all(canTake(old, step), rest(select(old, step.name)));
  if (step.to === 'values') return all(canTake(old, step), `${item} in ${old}`, rest(`${old}[${item}]`));
  if (step.keys.length === 0) return all(canTake(old, step), `${item} in ${old}`);
  const same = step.keys.map((key) => `${select(oldItem, key)} == ${select(item, key)}`);
  return all(canTake(old, step), `${old}.exists(${oldItem}, ${all(...same, rest(oldItem))})`);
}

function isChanged({ steps }: Field): string {
  return `!(oldObject != null && ${isStored(steps, 0, 'oldObject')})`;
}

function isSet({ steps, schema }: Field): string {
  const value = valueOf(steps);
  return all(
    isUntyped(schema) && `${value} != null`,
    (schema.type ?? 'string') === 'string' && `${value} != ''`,
  );
}

function isNoDefault({ steps, defaults }: Field): string {
  const distinct = new Map(defaults.map((value) => [canonical(value), value]));
  return all(...[...distinct.values()].map((value) => `${valueOf(steps)} != ${literal(value)}`));
}

function isText(outer: Field, text: Field): string {
  const value = valueOf(text.steps);
  return some(
    text,
    outer.steps.length,
    all(isUntyped(text.schema) && `type(${value}) == string`, `${value} != ''`),
  );
}

function hasOtherKey({ steps, schema }: Field, keys: readonly string[]): string {
  const value = valueOf(steps);
  const other = `${value}.exists(key, !(key in ${JSON.stringify(keys)}))`;
  return schema.type === 'object' ? other : any([`type(${value}) != map`, other]);
}

/** Whether one value of the guard's field demands its right. */
function demands({ field, right, name, usedWith }: Guard): string {
  const beside = (test: (other: Field) => string): string[] =>
    usedWith.map((other) =>
      some(other, sharedDepth(field, other), all(isSet(other), isNoDefault(other), test(other)) || 'true'),
    );
  const isChosen = field.defaults.length > 0 && any([isNoDefault(field), ...beside(() => '')]);
  return all(
    name ? isText(field, name) : isSet(field),
    right.except !== undefined && hasOtherKey(field, right.except),
    any([all(isChanged(field), isChosen), ...beside(isChanged)]),
  );
}

function lacks({ verb, group, resource, namespaced }: FieldRight, namespace: string, name?: string): string {
  const calls = [
    `group(${literal(group)})`,
    `resource(${literal(resource)})`,
    namespaced && `namespace(${namespace})`,
    name && `name(${name})`,
    `check(${literal(verb)})`,
  ];
  return `!authorizer.${calls.filter(Boolean).join('.')}.allowed()`;
}

/** A cluster-scoped resource has none, so the right must be held in the whole cluster. */
function ownNamespace(namespaced: boolean): string {
  return namespaced ? 'request.namespace' : `''`;
}

/**
 * The expressions of `guard`. The write is in order if all are false. The API server's cost limit leaves room for two
 * authorization checks in each. Past `maxNames` in one field, it asks for the right to all objects of the kind.
 */
export function expressionsOf(guard: Guard, namespaced: boolean, maxNames: number): string[] {
  const { field, right, name, namespace } = guard;
  const own = ownNamespace(namespaced);
  if (!name) return [all(some(field, 0, demands(guard)), lacks(right, own))];
  const where = namespace ? `(${isText(field, namespace)} ? ${valueOf(namespace.steps)} : ${own})` : own;
  if (field.steps.every((step) => step.to === 'field'))
    return [all(some(field, 0, demands(guard)), lacks(right, where, valueOf(name.steps)))];

  // Joining and splitting flattens nested lists. No object's name has a "/" or a "%".
  const key = `${namespace ? `${where} + '/' + ` : ''}${valueOf(name.steps)} + '%'`;
  const names = `${joined(field, `(${demands(guard)} ? ${key} : '')`)}.split('%').filter(n, n != '')`;
  const lacksOne = namespace
    ? `(size(names[i].split('/')) != 2 || ${lacks(right, `names[i].split('/')[0]`, `names[i].split('/')[1]`)})`
    : lacks(right, own, 'names[i]');
  const first = `names[0].split('/')[0]`;
  const lacksAll = lacks(
    right,
    namespace ? `(names.all(n, n.startsWith(${first} + '/')) ? ${first} : '')` : own,
  );
  const distinct = `[${names}].map(l, size(l) > ${INDEXES.length} ? l : [${INDEXES.join()}].filter(i, i < size(l) && l.indexOf(l[i]) == i).map(i, l[i]))`;
  return INDEXES.slice(0, maxNames / 2).map((nth) => {
    const two = `[${2 * nth}, ${2 * nth + 1}].exists(i, i < size(names) && ${lacksOne})`;
    return `${distinct}.exists(names, size(names) > ${maxNames} ? ${nth === 0 ? lacksAll : 'false'} : ${two})`;
  });
}

/**
 * For the scale subresource, which shows only the count: whether the writer lacks the right to all objects. `path` is
 * the count's field, if no conversion can change the count.
 */
export function scaleExpressionOf(guard: Guard, namespaced: boolean, path: string | undefined): string {
  const { field, right, name, namespace } = guard;
  const defaults = field.path === path && !name ? field.defaults : [];
  return all(
    ...defaults.map((value) => `(has(object.spec.replicas) ? object.spec.replicas : 0) != ${literal(value)}`),
    lacks(right, ownNamespace(namespaced && !namespace)),
  );
}
