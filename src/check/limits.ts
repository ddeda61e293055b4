// Whether the limits on one value have narrowed.
import { canonical, listed, propertyOf, type Schema } from '../kind/openapi.js';
import { FORMATS } from '../kind/validate/formats.js';
import { missingFrom } from './finding.js';
import { newRules } from './rules.js';

const BOUNDS = [
  ['minimum', 1, 'exclusiveMinimum'],
  ['maximum', -1, 'exclusiveMaximum'],
  ['minLength', 1],
  ['maxLength', -1],
  ['minItems', 1],
  ['maxItems', -1],
  ['minProperties', 1],
  ['maxProperties', -1],
] as const;

/** Every value of a keyword that binds `schema`: its own, and those under `allOf`. */
function all<Key extends keyof Schema>(schema: Schema, key: Key): NonNullable<Schema[Key]>[] {
  const own = schema[key];
  const inherited = (schema.allOf ?? []).flatMap((part) => all(part, key));
  return own === undefined || own === null ? inherited : [own, ...inherited];
}

function* bounds(before: Schema, after: Schema): Generator<string> {
  for (const [key, sign, exclusive] of BOUNDS) {
    /** The tightest bound. A larger `rank` is tighter. */
    const tightest = (schema: Schema): { rank: number; open: boolean; text: string } | undefined =>
      [schema, ...(schema.allOf ?? [])]
        .flatMap((part) => {
          const value = part[key];
          if (value === undefined) return [];
          const open = Boolean(exclusive && part[exclusive]);
          const text = `${value}${open ? ' (exclusive)' : ''}`;
          if (schema.type !== 'integer') return { rank: value * sign, open, text };
          // Among whole numbers, "more than 0" is "at least 1".
          return { rank: open ? Math.floor(value * sign) + 1 : Math.ceil(value * sign), open: false, text };
        })
        .sort((a, b) => b.rank - a.rank || Number(b.open) - Number(a.open))[0];
    const [old, next] = [tightest(before), tightest(after)];
    // No length or count is below zero.
    const oldRank = old?.rank ?? (sign === 1 && !exclusive ? 0 : -Infinity);
    if (next && (next.rank > oldRank || (next.rank === oldRank && next.open && !old?.open))) {
      yield old ? `narrowed its ${key} from ${old.text} to ${next.text}` : `gained ${key} ${next.text}`;
    }
  }
}

function allowed(schema: Schema): string[] | undefined {
  const [first, ...rest] = all(schema, 'enum').map((values) => values.map(canonical));
  return first?.filter((value) => rest.every((values) => values.includes(value)));
}

function* values(before: Schema, after: Schema): Generator<string> {
  const [old, next] = [allowed(before), allowed(after)];
  if (next && !old) yield `now allows only ${listed(next)}`;
  const lost = next ? missingFrom(next, old) : [];
  if (lost.length > 0) yield `no longer allows ${listed(lost)}`;

  for (const step of all(after, 'multipleOf')) {
    const steps = [...all(before, 'multipleOf'), ...(before.type === 'integer' ? [1] : [])];
    if (!steps.some((each) => each % step === 0)) yield `must now be a multiple of ${step}`;
  }
  // Whether one pattern covers another is not worked out, so any new one counts.
  for (const pattern of missingFrom(all(before, 'pattern'), all(after, 'pattern'))) {
    yield `must now match ${pattern}${before.pattern === undefined ? '' : `, not ${before.pattern}`}`;
  }
  const { format = '' } = after;
  const isChecked =
    (Object.hasOwn(FORMATS, format) && format !== 'password') ||
    ['int32', 'float', 'datetime'].includes(format);
  const { minimum = -Infinity, maximum = Infinity } = before;
  const fits = format === 'int32' && minimum >= -(2 ** 31) && maximum < 2 ** 31;
  if (isChecked && !fits && format !== before.format) yield `now has the format ${format}`;
  if (before.nullable && !after.nullable) yield 'can no longer be null';
}

function barred(branch: Schema): string[] | undefined {
  const { anyOf = [], ...other } = branch.not ?? {};
  const isSimple =
    Object.keys(other).length === 0 &&
    anyOf.every((each) => canonical(each) === canonical({ required: each.required?.slice(0, 1) }));
  return isSimple ? anyOf.flatMap(({ required = [] }) => required) : undefined;
}

/** Whether `next` accepts every value that the branch `old` of `parent` accepted. */
function covers(next: Schema, old: Schema, parent: Schema): boolean {
  if (canonical(next) === canonical(old)) return true;
  const { required, properties = {}, not: _, ...other } = next;
  const bars = barred(next);
  return (
    Object.keys(other).length === 0 &&
    bars !== undefined &&
    missingFrom([...(old.required ?? []), ...(parent.required ?? [])], required).length === 0 &&
    missingFrom(barred(old), bars).every((name) => !propertyOf(parent, name)) &&
    Object.entries(properties).every(([name, field]) => {
      const was = { ...propertyOf(parent, name), ...propertyOf(old, name) };
      return narrowings(was, { ...field, type: was.type, nullable: was.nullable }).length === 0;
    })
  );
}

/** Whether a value that `before` took cannot have this field under `after`: it was pruned, and gets no default. */
function isAbsent(name: string, before: Schema, after: Schema): boolean {
  const wasKept =
    propertyOf(before, name) ??
    (before.additionalProperties ||
      before['x-kubernetes-preserve-unknown-fields'] ||
      (before['x-kubernetes-embedded-resource'] && ['apiVersion', 'kind', 'metadata'].includes(name)));
  return !wasKept && propertyOf(after, name)?.default === undefined;
}

/** Whether `next` provably rejects every value that the branch `old` of `before` accepted. */
function excludes(next: Schema, old: Schema, before: Schema, after: Schema): boolean {
  const present = [...(old.required ?? []), ...(before.required ?? [])];
  const differs = (name: string): boolean => {
    const was = allowed({ ...propertyOf(before, name), ...propertyOf(old, name) });
    const now = allowed(propertyOf(next, name) ?? {});
    return was !== undefined && now !== undefined && !was.some((value) => now.includes(value));
  };
  return (
    (next.required ?? []).some(
      (name) => isAbsent(name, before, after) || barred(old)?.includes(name) || differs(name),
    ) || present.some((name) => barred(next)?.includes(name) || differs(name))
  );
}

function* forms(before: Schema, after: Schema): Generator<string> {
  for (const key of ['anyOf', 'oneOf'] as const) {
    for (const next of all(after, key)) {
      // An int-or-string spells its two types as anyOf.
      if (next.every((branch) => branch.type)) continue;
      const takesAll = (old: Schema[]): boolean => {
        const added = next.filter((each) => !old.some((branch) => covers(each, branch, before)));
        return old.every(
          (branch) =>
            next.some((each) => covers(each, branch, before)) &&
            // What matches an added branch as well as its own no longer matches exactly one.
            (key === 'anyOf' || added.every((each) => excludes(each, branch, before, after))),
        );
      };
      const unions = [...new Set([...all(before, key), ...all(before, 'oneOf')])];
      if (!(unions.length > 0 ? unions : [[{}]]).some(takesAll))
        yield `no longer takes every form that it did (${key})`;
    }
  }
  const parts = [{}, ...(before.allOf ?? [])];
  for (const { properties = {} } of after.allOf ?? []) {
    for (const [name, field] of Object.entries(properties)) {
      const isMet = (part: Schema): boolean => covers({ properties: { [name]: field } }, part, before);
      if (!isAbsent(name, before, after) && !parts.some(isMet)) yield `has a new limit on ${name} (allOf)`;
    }
  }
  const binding = all(after, 'not').filter(
    ({ required = [] }) => after.type !== 'object' || !required.some((name) => isAbsent(name, before, after)),
  );
  for (const excluded of missingFrom(all(before, 'not').map(canonical), binding.map(canonical))) {
    yield `now refuses ${excluded}`;
  }
  for (const rule of newRules(before, after)) yield `has a new rule: ${rule}`;
}

/** Each way in which `after` may refuse a value that `before` took. The fields inside are not looked at. */
export function narrowings(before: Schema, after: Schema): string[] {
  return [...bounds(before, after), ...values(before, after), ...forms(before, after)];
}
