import { parseCel } from '../kind/cel.js';
import { isTransition } from '../kind/compile/cel-check.js';
import type { Rule, Schema } from '../kind/openapi.js';
import { simplify, type Place } from './simplify-cel.js';

/** A rule on one line. The spaces in its string literals are part of what it means. */
const textOf = ({ rule }: Rule): string =>
  rule.trim().replace(/("(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')|\s+/g, (_, literal?: string) => literal ?? ' ');

/** The conditions that a rule still imposes on an object that the old schema accepted. */
function demands(rule: Rule, place: Place): readonly string[] {
  const tree = parseCel(rule.rule);
  // A rule that cannot be parsed counts as one condition.
  if (!tree) return [textOf(rule)];
  const { constant, parts, text } = simplify(tree, place, rule.optionalOldSelf === true);
  // A rule with `oldSelf` is not run on a create, so it cannot cover a rule without `oldSelf`.
  const when = rule.optionalOldSelf ? 'optional' : isTransition(rule.rule) ? 'update' : 'always';
  return constant === true ? [] : (parts ?? [text]).map((part) => `${when} ${part}`);
}

/** The rules of `after` that may refuse a value that `before` took. */
export function newRules(before: Schema, after: Schema): string[] {
  const [old = [], next = []] = [before, after].map((each) => each['x-kubernetes-validations'] ?? []);
  const known = new Set(old.map(textOf));
  const added = next.filter((rule) => !known.has(textOf(rule)));
  if (added.length === 0) return [];
  const place = { before, after };
  const met = new Set(old.flatMap((rule) => demands(rule, place)));
  return added.filter((rule) => demands(rule, place).some((demand) => !met.has(demand))).map(textOf);
}
