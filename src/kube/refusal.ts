// The API server and webhooks in Go refuse with `FIELD: Invalid value: VALUE: CAUSE` for each fault, where VALUE can be
// kilobytes of a whole struct.
import { clipMiddle } from '../util/text.js';

const heading = /" is invalid: |denied the request: (?![^:]*" is invalid: )/;
const fault =
  /(?:^\[?|, )([^\s:,"]+): (Invalid value|Unsupported value|Duplicate value|Not found|Forbidden|Required value|Too long|Too many)(?:: )?/;

/**
 * `text` in at most `length` characters. Each fault of a server's refusal becomes `CAUSE (FIELD)`, without the value
 * that it quotes. What is still too long loses its middle, as a Go error has its context first and its cause last.
 */
export function summarizeRefusal(text: string, length = 500): string {
  const found = heading.exec(text);
  const start = found ? found.index + found[0].length : 0;
  const faults = found && faultsIn(text.slice(start));
  return clipMiddle(faults ? text.slice(0, start) + faults : text, length);
}

/** `text` as it is if it fits, and otherwise cut so that its cause stays. */
export function fitMessage(text: string, length: number): string {
  return text.length <= length ? text : summarizeRefusal(text, length);
}

/** Undefined unless all of `text` is a list of faults. */
function faultsIn(text: string): string | undefined {
  let rest: string | undefined = text.startsWith('[') ? text.replace(/\]$/, '') : text;
  let found = fault.exec(rest);
  if (found?.index !== 0) return undefined;
  const fields = new Map<string, string[]>();
  for (; found; found = fault.exec(rest)) {
    const [whole, field = '', type = ''] = found;
    rest = rest.slice(whole.length);
    if (/^(Invalid|Unsupported|Duplicate|Not found)/.test(type)) rest = afterValue(rest);
    if (rest === undefined) return undefined;
    const end: number = fault.exec(rest)?.index ?? rest.length;
    const cause = rest.slice(0, end).replace(/\s+/g, ' ').trim() || type;
    const paths = fields.get(cause) ?? [];
    paths.push(field);
    fields.set(cause, paths);
    rest = rest.slice(end);
  }
  return [...fields].map(([cause, paths]) => `${cause} (${paths.join(', ')})`).join('; ');
}

/** What follows the value that `text` starts with, which is in JSON or Go's syntax. Undefined if it has no end. */
function afterValue(text: string): string | undefined {
  let depth = 0;
  for (const { 0: token, index } of text.matchAll(/"[^"\\]*(?:\\.[^"\\]*)*"?|[[{(]|[\]})]|[:,] /g)) {
    if ('[{('.includes(token)) depth++;
    else if (']})'.includes(token)) depth--;
    else if (token.startsWith('"') && !token.endsWith('"')) return undefined;
    else if (depth === 0 && token === ': ') return text.slice(index + 2);
    else if (depth === 0 && token === ', ') return text.slice(index);
  }
  return depth === 0 ? '' : undefined;
}
