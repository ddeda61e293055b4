// A short cut for the block YAML that tools write, where the full parser would take most of a command's own time.
// It gives up on anything else, faults included, and so never has to explain one.
import type { Json } from '../util/json.js';
import { plainScalar } from './scalar.js';

/** A dash, a key with the text after it, or the text after a dash. */
interface Token {
  readonly column: number;
  readonly dash?: true;
  readonly key?: string;
  readonly value?: unknown;
}

const maxColumn = 100;
const maxLine = 4096;
const lineForm = /^( *)((?:-(?: +|$))*)(?:([a-z][\w./-]{0,400}):(?: +|$))?(.*)$/i;
const quotedForm = /^(?:"([^"\\]*)"|'([^']*)')$/;
const unsure = Symbol('unsure');

/** The document's value and the offset where it starts, or undefined if it takes the full parser to tell. */
export function parseSimple(text: string): { value: unknown; offset: number } | undefined {
  const tokens = tokenize(text);
  if (!tokens?.[0]) return undefined;
  let at = 0;
  let repeated = false;

  /** What follows a dash or a key in `column`. A key's list may stand in the key's own column. */
  function nested(column: number, afterKey: boolean): unknown {
    const next = tokens?.[at];
    if (!next || next.column < column || (next.column === column && !(afterKey && next.dash))) return null;
    if (next.dash) return list(next.column);
    if (next.key) return map(next.column);
    at++;
    return next.value;
  }

  function list(column: number): unknown[] {
    const items: unknown[] = [];
    for (let token; (token = tokens?.[at])?.dash && token.column === column;) {
      at++;
      items.push(nested(column, false));
    }
    return items;
  }

  function map(column: number): Json {
    const object: Json = {};
    for (let token; (token = tokens?.[at])?.key && token.column === column;) {
      at++;
      repeated ||= Object.hasOwn(object, token.key);
      object[token.key] = token.value === undefined ? nested(column, true) : token.value;
    }
    return object;
  }

  const value = map(tokens[0].column);
  return at === tokens.length && !repeated ? { value, offset: text.search(/^ *[a-z]/im) } : undefined;
}

function tokenize(text: string): Token[] | undefined {
  if (/[\t\u2028\u2029\ufeff]/.test(text)) return undefined;
  const tokens: Token[] = [];
  for (const line of text.split('\n')) {
    // By index: destructuring and iterators are slow until compiled, and a command ends before then.
    const parts = line.length > maxLine ? null : lineForm.exec(line);
    if (!parts) return undefined;
    const indent = parts[1]!.length;
    const dashes = parts[2]!;
    const key = parts[3];
    const rest = parts[4]!;
    if (!key && !dashes && (rest === '' || rest.startsWith('#'))) continue;
    const column = indent + dashes.length;
    const value = scalar(rest);
    if (column > maxColumn || value === unsure) return undefined;
    if (key ? plainScalar(key) !== key : !dashes) return undefined;
    for (let at = 0; at < dashes.length; at++) {
      if (dashes[at] === '-') tokens.push({ column: indent + at, dash: true });
    }
    if (key || rest) tokens.push({ column, key, value });
  }
  return tokens;
}

function scalar(text: string): unknown {
  if (text === '') return undefined;
  if (text === '{}') return {};
  if (text === '[]') return [];
  const quoted = quotedForm.exec(text);
  if (quoted) return quoted[1] ?? quoted[2];
  if (!/^([\w./]|-\S)/.test(text) || /: | #|[: ]$/.test(text)) return unsure;
  const value = plainScalar(text);
  return typeof value === 'number' && !Number.isFinite(value) ? unsure : value;
}
