// Finds at synth the CEL rules that the API server would refuse most often. It follows field selections and
// loops through a rule's tokens; syntax, types and the exact cost stay the server's to judge.
import { celName } from '../cel.js';
import { childPath, listed, SchemaError, type Schema } from '../openapi.js';

/** A field that a rule reaches, and how many values of it one object can hold. */
export interface Reached {
  readonly schema: Schema;
  readonly path: string;
  readonly count: number;
}

const TOKEN =
  /[rR]("""[^]*?"""|'''[^]*?'''|"[^"]*"|'[^']*')|"""[^]*?"""|'''[^]*?'''|"(\\.|[^"\\])*"|'(\\.|[^'\\])*'|\/\/.*|\w+|[=!<>]=|\S/g;
const LOOPS = ['all', 'exists', 'exists_one', 'map', 'filter'];
const LIST_SCANS = ['isSorted', 'sum', 'min', 'max', 'indexOf', 'lastIndexOf', 'join'];
const REGEX_SCANS = ['matches', 'find', 'findAll'];
const TEXT_SCANS = [
  'contains',
  'indexOf',
  'lowerAscii',
  'upperAscii',
  'split',
  'replace',
  'trim',
  'substring',
];

// The API server's figures: a rule's budget, and the cost of reading a string as long as a whole request.
const RULE_BUDGET = 10_000_000;
const UNBOUNDED_TEXT_COST = 314_573;

export function isCollection(schema: Schema): boolean {
  return Boolean(schema.items ?? schema.additionalProperties);
}

/** The most entries that a list or map may hold. `use` says what needs the bound. */
export function boundOf({ schema, path }: Pick<Reached, 'schema' | 'path'>, use: string): number {
  const bound = schema.maxItems ?? schema.maxProperties;
  if (bound !== undefined) return bound;
  const [what, remedy] = schema.items ? ['list', '.max(n)'] : ['map', 'schema.size(map, { max })'];
  throw new SchemaError(
    path,
    `is an unbounded ${what}, and ${use}, which the API server may find too costly; add ${remedy}`,
  );
}

function select(from: Reached, name: string, owner: string, rule: string): Reached | undefined {
  const { properties, additionalProperties } = from.schema;
  if (additionalProperties)
    return { ...from, schema: additionalProperties, path: childPath(from.path, name) };
  const fields = Object.entries(properties ?? {});
  const found = fields.find(([field]) => field === name || celName(field) === name);
  if (found) return { ...from, schema: found[1], path: childPath(from.path, found[0]) };
  if (fields.length === 0 || from.schema['x-kubernetes-embedded-resource']) return undefined;
  const known = listed(fields.flatMap(([field]) => celName(field) ?? []));
  throw new SchemaError(
    owner,
    `has the rule "${rule}", but ${from.path || 'the object'} has no field ${name}; use ${known}`,
  );
}

function checkText(text: Reached, weight: number, rule: string): void {
  const { type, maxLength, enum: values, format } = text.schema;
  if (type !== 'string' || maxLength !== undefined || values || format) return;
  if (text.count * weight * UNBOUNDED_TEXT_COST <= RULE_BUDGET) return;
  throw new SchemaError(
    text.path,
    `is an unbounded string, which makes the rule "${rule}" too costly for the API server; add .max(n)`,
  );
}

/** Checks one CEL expression whose `self` is `self`. */
export function checkRule(rule: string, self: Reached): void {
  const tokens = (rule.match(TOKEN) ?? []).filter((token) => !token.startsWith('//'));
  const owner = self.path || 'the object';
  const variables = new Map<string, Reached | undefined>([
    ['self', self],
    ['oldSelf', self],
  ]);
  const followedLoops = new Set<number>();
  tokens.forEach((token, start) => {
    // A loop's variable hides an earlier one of its name, even where we cannot tell what it holds.
    if (LOOPS.includes(token) && tokens[start - 1] === '.' && !followedLoops.has(start)) {
      variables.set(tokens[start + 2] ?? '', undefined);
    }
    let at = tokens[start - 1] === '.' ? undefined : variables.get(token);
    let next = start + 1;
    for (
      ;
      at && tokens[next] === '.' && /^\w/.test(tokens[next + 1] ?? '') && tokens[next + 2] !== '(';
      next += 2
    ) {
      at = select(at, tokens[next + 1] ?? '', owner, rule);
    }
    if (!at) return;
    const [after, method = '', , argument = ''] = tokens.slice(next, next + 4);
    const calls = (names: string[]): boolean => after === '.' && names.includes(method);
    if (isCollection(at.schema) && calls([...LOOPS, ...LIST_SCANS])) {
      const count = Math.max(at.count, self.count) * boundOf(at, `the rule "${rule}" walks it`);
      if (!calls(LOOPS)) return;
      const { items } = at.schema;
      followedLoops.add(next + 1);
      variables.set(argument, items && { schema: items, path: `${at.path}[*]`, count });
    } else if (at.schema.items && tokens[start - 1] === 'in' && after !== '[' && after !== '.') {
      boundOf(at, `the rule "${rule}" walks it`);
    } else if (calls(REGEX_SCANS)) {
      checkText(at, Math.max(1, Math.ceil((argument.length - 3) / 4)), rule);
    } else if (calls(TEXT_SCANS) || (after === '==' && method === 'oldSelf')) {
      checkText(at, 1, rule);
    }
  });
}

/** Whether a rule compares with the old object, and so runs only on an update. */
export function isTransition(rule: string): boolean {
  return rule.match(TOKEN)?.includes('oldSelf') ?? false;
}
