// Finds at synth the CEL rules that the API server would refuse most often. It follows field selections and
// loops through a rule's syntax tree; syntax, types and the exact cost stay the server's to judge.
import type { ASTNode } from '@marcbachmann/cel-js';
import { celName, operandsOf, parseCel } from '../cel.js';
import { childPath, listed, SchemaError, type Schema } from '../openapi.js';

/** A field that a rule reaches, and how many values of it one object can hold. */
export interface Reached {
  readonly schema: Schema;
  readonly path: string;
  readonly count: number;
}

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

type Variables = ReadonlyMap<string, Reached | undefined>;

function isOldValue(node: ASTNode): boolean {
  return node.op === '.' ? isOldValue(node.args[0]) : node.op === 'id' && node.args === 'oldSelf';
}

/** Checks one CEL expression whose `self` is `self`. */
export function checkRule(rule: string, self: Reached): void {
  const owner = self.path || 'the object';
  const walks = `the rule "${rule}" walks it`;

  /** Checks `node`, and gives the field that it selects if that can be told. */
  function visit(node: ASTNode, variables: Variables): Reached | undefined {
    if (node.op === 'id') return variables.get(node.args);
    if (node.op === 'rcall') return void visitMethod(...node.args, variables);
    const [left, right] = operandsOf(node).map((operand) => visit(operand, variables));
    if (node.op === '.') return left && select(left, node.args[1], owner, rule);
    if (node.op === 'in' && right?.schema.items) boundOf(right, walks);
    if (node.op === '==' && left && isOldValue(node.args[1])) checkText(left, 1, rule);
    return undefined;
  }

  function visitMethod(method: string, receiver: ASTNode, args: ASTNode[], variables: Variables): void {
    const target = visit(receiver, variables);
    const [first] = args;
    let item: Reached | undefined;
    if (target && isCollection(target.schema) && [...LOOPS, ...LIST_SCANS].includes(method)) {
      const count = Math.max(target.count, self.count) * boundOf(target, walks);
      item = target.schema.items && { schema: target.schema.items, path: `${target.path}[*]`, count };
    } else if (target && REGEX_SCANS.includes(method)) {
      const patternLength = first?.op === 'value' ? first.end - first.start : 0;
      checkText(target, Math.max(1, Math.ceil((patternLength - 3) / 4)), rule);
    } else if (target && TEXT_SCANS.includes(method)) {
      checkText(target, 1, rule);
    }
    // A loop's variable hides an outer one of its name, even where we cannot tell what it holds.
    const isLoop = LOOPS.includes(method) && first?.op === 'id';
    const inner = isLoop ? new Map([...variables, [first.args, item]]) : variables;
    for (const argument of args) visit(argument, inner);
  }

  const tree = parseCel(rule);
  if (tree) visit(tree, new Map(['self', 'oldSelf'].map((name) => [name, self])));
}

/** Whether a rule compares with the old object, and so runs only on an update. */
export function isTransition(rule: string): boolean {
  const namesOldSelf = (node: ASTNode): boolean =>
    node.op === 'id' ? node.args === 'oldSelf' : operandsOf(node).some(namesOldSelf);
  if (!/\boldSelf\b/.test(rule)) return false;
  const tree = parseCel(rule);
  return !tree || namesOldSelf(tree);
}
