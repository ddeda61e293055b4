// Partially evaluates a CEL rule for an object that the old schema accepted: one that has none of the new fields, and none of
// an enum's new values. In CEL an error fails a rule, so a part is folded only where it cannot be an error.
import type { ASTNode } from '@marcbachmann/cel-js';
import { celName } from '../kind/cel.js';
import { propertyOf, type Schema } from '../kind/openapi.js';

export interface Place {
  readonly before: Schema;
  readonly after: Schema;
}

type Range = readonly [least: number, most: number];

export interface Simplified {
  /** Equal for equal expressions, however they are spaced or quoted. */
  readonly text: string;
  /** Its evaluation cannot fail. The fields below are valid only then, except `place`, `parts` and `items`. */
  readonly safe: boolean;
  readonly constant?: string | number | boolean;
  readonly range?: Range;
  readonly size?: Range;
  /** The field that it selects. */
  readonly place?: Place;
  /** It is an optional that cannot be an error, and holds this field if anything. */
  readonly holds?: Place;
  /** It is an empty optional. */
  readonly none?: boolean;
  /** What `&&` joins. */
  readonly parts?: readonly string[];
  readonly items?: readonly Simplified[];
  /** The fields that are set if it is true, and if it is false. */
  readonly setIf?: readonly [readonly string[], readonly string[]];
}

interface Scope {
  readonly variables: ReadonlyMap<string, Simplified>;
  /** The fields that a `has` on the way here has found. */
  readonly set: readonly string[];
  /** How many loops it is in. */
  readonly depth: number;
}

function constant(value: string | number | boolean): Simplified {
  const range = typeof value === 'number' ? ([value, value] as const) : undefined;
  return { text: JSON.stringify(value), safe: true, constant: value, range };
}

function opaque(op: string, operands: readonly Simplified[], isTotal = false): Simplified {
  return {
    text: `${op}(${operands.map(({ text }) => text).join(',')})`,
    safe: isTotal && operands.every(({ safe }) => safe),
  };
}

function assuming(scope: Scope, { safe, setIf }: Simplified, holds: boolean): Scope {
  return safe && setIf ? { ...scope, set: [...scope.set, ...setIf[holds ? 0 : 1]] } : scope;
}

/** The key of a field that the old schema would have pruned. */
function newKey({ safe, place }: Simplified, name: string): string | undefined {
  if (!safe || !place) return undefined;
  const { before, after } = place;
  const key = keyFor(after, name);
  const isImplied =
    before['x-kubernetes-embedded-resource'] && ['apiVersion', 'kind', 'metadata'].includes(name);
  const kept = isImplied || before.additionalProperties || before['x-kubernetes-preserve-unknown-fields'];
  return key === undefined || kept || propertyOf(before, key) ? undefined : key;
}

function keyFor(schema: Schema, name: string): string | undefined {
  return Object.keys(schema.properties ?? {}).find((key) => key === name || celName(key) === name);
}

function select(from: Simplified, name: string, scope: Scope): Simplified {
  const text = `${from.text}.${name}`;
  const added = newKey(from, name);
  const fallback = added === undefined ? undefined : propertyOf(from.place!.after, added)?.default;
  if (isScalar(fallback)) return constant(fallback);
  const key = from.place && keyFor(from.place.before, name);
  const [before, after] = [from.place?.before, from.place?.after].map(
    (each) => each && key && propertyOf(each, key),
  );
  if (!key || !before || !after) return { text, safe: false };
  const isSet =
    from.place.before.required?.includes(key) || after.default !== undefined || scope.set.includes(text);
  return { text, safe: from.safe && isSet && !before.nullable, place: { before, after } };
}

/** `from.?name`, or `from.name` where that is an optional already. */
function optional(from: Simplified, name: string, scope: Scope): Simplified {
  const value = from.holds ? { text: from.text, safe: true, place: from.holds } : from;
  if (from.none || isDefaulted(value, name) === false) return { text: 'none', safe: true, none: true };
  const { place } = select(value, name, scope);
  return { ...opaque(`.?${name}`, [from]), holds: value.safe && !place?.before.nullable ? place : undefined };
}

function isScalar(value: unknown): value is string | number | boolean {
  return ['string', 'number', 'boolean'].includes(typeof value);
}

/** Whether a new field is there, by its default. Undefined for any other field. */
function isDefaulted(from: Simplified, name: string): boolean | undefined {
  const key = newKey(from, name);
  return key === undefined ? undefined : propertyOf(from.place!.after, key)?.default !== undefined;
}

function junction(op: '&&' | '||', [left, right]: [ASTNode, ASTNode], scope: Scope): Simplified {
  const goesOn = op === '&&';
  const a = reduce(left, scope);
  const b = reduce(right, assuming(scope, a, goesOn));
  if (a.constant === !goesOn || b.constant === !goesOn) return constant(!goesOn);
  if (a.constant === goesOn) return b;
  if (b.constant === goesOn) return a;
  const set = [a, b].flatMap(({ setIf }) => setIf?.[goesOn ? 0 : 1] ?? []);
  return {
    ...opaque(op, [a, b], true),
    setIf: goesOn ? [set, []] : [[], set],
    parts: goesOn ? [a, b].flatMap(({ parts, text }) => parts ?? text) : undefined,
  };
}

function choice([test, yes, no]: [ASTNode, ASTNode, ASTNode], scope: Scope): Simplified {
  const condition = reduce(test, scope);
  if (condition.constant !== undefined) return reduce(condition.constant ? yes : no, scope);
  const [a, b] = [
    reduce(yes, assuming(scope, condition, true)),
    reduce(no, assuming(scope, condition, false)),
  ];
  const result = opaque('?:', [condition, a, b], true);
  if (!result.safe) return result;
  if (a.constant !== undefined && a.constant === b.constant) return a;
  return {
    ...result,
    range: a.range && b.range && [Math.min(a.range[0], b.range[0]), Math.max(a.range[1], b.range[1])],
  };
}

/** Whether `a` is surely less than `b`, or surely not. */
function isLess({ range: a }: Simplified, { range: b }: Simplified): boolean | undefined {
  if (!a || !b) return undefined;
  return a[1] < b[0] ? true : a[0] >= b[1] ? false : undefined;
}

function isEqual(a: Simplified, b: Simplified): boolean | undefined {
  if (a.constant !== undefined && b.constant !== undefined) return a.constant === b.constant;
  if (a.none && b.none) return true;
  const neverIs = ({ safe, place }: Simplified, { constant }: Simplified): boolean =>
    safe &&
    constant !== undefined &&
    place?.after.default !== constant &&
    place?.before.enum?.includes(constant) === false;
  return neverIs(a, b) || neverIs(b, a) || isLess(a, b) || isLess(b, a) ? false : undefined;
}

function comparison(op: string, a: Simplified, b: Simplified): Simplified {
  const verdict =
    op === '==' || op === '!=' ? isEqual(a, b) : ['<', '>='].includes(op) ? isLess(a, b) : isLess(b, a);
  if (verdict === undefined) return opaque(op, [a, b], true);
  return constant(['!=', '>=', '<='].includes(op) ? !verdict : verdict);
}

function sum(a: Simplified, b: Simplified): Simplified {
  if (a.constant === 0 || b.constant === 0) return a.constant === 0 ? b : a;
  if (!a.range || !b.range) return opaque('+', [a, b]);
  return { ...opaque('+', [a, b], true), range: [a.range[0] + b.range[0], a.range[1] + b.range[1]] };
}

function sizeOf(list: Simplified): Simplified {
  if (!list.safe) return opaque('size', [list]);
  const range = list.size ?? [0, Infinity];
  return range[0] === range[1] ? constant(range[0]) : { ...opaque('size', [list], true), range };
}

function loop(method: string, list: Simplified, variable: string, body: ASTNode, scope: Scope): Simplified {
  const { before, after } = list.place ?? {};
  const place = before?.items && after?.items && { before: before.items, after: after.items };
  const item = { text: `item#${scope.depth}`, safe: !place?.before.nullable, place };
  // A list that is spelt out is gone through item by item, but not within a loop, where the work would multiply.
  const items = scope.depth === 0 ? list.items : undefined;
  const within = (each: Simplified): Scope => ({
    set: scope.set,
    depth: scope.depth + 1,
    variables: new Map([...scope.variables, [variable, each]]),
  });
  const tests = (items ?? [item])
    .map((each) => reduce(body, within(each)))
    .filter((test) => test.constant !== (method === 'all'));
  const result = opaque(method, items ? tests : [list, ...tests], true);
  if (!result.safe || !list.safe) return { ...result, safe: false };
  if (method === 'filter')
    return { ...result, size: [0, items || tests.length === 0 ? tests.length : Infinity] };
  return tests.length === 0 ? constant(method === 'all') : result;
}

function method(name: string, receiver: ASTNode, args: ASTNode[], scope: Scope): Simplified {
  const target = reduce(receiver, scope);
  const [first, second] = args;
  if (
    ['all', 'exists', 'exists_one', 'filter'].includes(name) &&
    first?.op === 'id' &&
    second &&
    args.length === 2
  )
    return loop(name, target, first.args, second, scope);
  if (name === 'size') return sizeOf(target);
  if (target.none && name === 'hasValue') return constant(false);
  if (target.none && name === 'orValue' && first) return reduce(first, scope);
  // Any other macro may bind a name that hides one of ours.
  const hidden = args.length > 1 ? { ...scope, variables: new Map<string, Simplified>() } : scope;
  return opaque(`.${name}`, [target, ...args.map((each) => reduce(each, hidden))]);
}

function call(name: string, args: ASTNode[], scope: Scope): Simplified {
  const [first] = args;
  if (name === 'size' && first) return sizeOf(reduce(first, scope));
  if (name !== 'has' || first?.op !== '.')
    return opaque(
      name,
      args.map((each) => reduce(each, scope)),
    );
  const from = reduce(first.args[0], scope);
  const known = optional(from, first.args[1], scope).none ? false : isDefaulted(from, first.args[1]);
  if (known !== undefined) return constant(known);
  const field = `${from.text}.${first.args[1]}`;
  return { text: `has(${field})`, safe: from.safe, setIf: [[field], []] };
}

function reduce(node: ASTNode, scope: Scope): Simplified {
  const each = (nodes: readonly ASTNode[]): Simplified[] => nodes.map((one) => reduce(one, scope));
  switch (node.op) {
    case 'value': {
      const value =
        typeof node.args === 'bigint' && Number.isSafeInteger(Number(node.args))
          ? Number(node.args)
          : node.args;
      return isScalar(value) ? constant(value) : { text: node.input.slice(node.start, node.end), safe: true };
    }
    case 'id':
      return scope.variables.get(node.args) ?? { text: node.args, safe: false };
    case '.':
    case '.?': {
      const from = reduce(node.args[0], scope);
      return (node.op === '.?' || from.none || from.holds ? optional : select)(from, node.args[1], scope);
    }
    case '!_': {
      const operand = reduce(node.args, scope);
      if (operand.constant !== undefined) return constant(!operand.constant);
      return {
        ...opaque('!', [operand], true),
        setIf: operand.setIf && [operand.setIf[1], operand.setIf[0]],
      };
    }
    case '&&':
    case '||':
      return junction(node.op, node.args, scope);
    case '?:':
      return choice(node.args, scope);
    case '==':
    case '!=':
    case '<':
    case '<=':
    case '>':
    case '>=':
      return comparison(node.op, reduce(node.args[0], scope), reduce(node.args[1], scope));
    case 'in': {
      const [value, list] = [reduce(node.args[0], scope), reduce(node.args[1], scope)];
      const isNever = value.safe && list.items?.every((item) => isEqual(value, item) === false);
      return isNever ? constant(false) : opaque('in', [value, list]);
    }
    case '+':
      return sum(reduce(node.args[0], scope), reduce(node.args[1], scope));
    case 'list': {
      const items = each(node.args);
      return { ...opaque('list', items, true), items };
    }
    case 'call':
      return call(...node.args, scope);
    case 'rcall':
      return method(...node.args, scope);
    default:
      return opaque(node.op, each([node.args].flat(2)));
  }
}

/** `oldSelf` is known only where it is a plain value, and not an optional. */
export function simplify(rule: ASTNode, place: Place, isOldSelfOptional: boolean): Simplified {
  const names = isOldSelfOptional ? ['self'] : ['self', 'oldSelf'];
  return reduce(rule, {
    variables: new Map(names.map((text) => [text, { text, safe: true, place }])),
    set: [],
    depth: 0,
  });
}
