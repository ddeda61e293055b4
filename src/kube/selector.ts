import type { LabelSelector } from 'kubernetes-types/meta/v1.js';
import type { Frozen } from '../util/frozen.js';
import { dig } from '../util/json.js';

/** Labels to select by: in kubectl's syntax (`app=web,tier in (a,b)`), or as a LabelSelector. */
export type Selector = string | Frozen<LabelSelector>;

type Labels = Readonly<Record<string, string>>;

const name = '[A-Za-z0-9](?:[-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?';
const dnsLabel = '[a-z0-9](?:[-a-z0-9]*[a-z0-9])?';
const key = `(?:(?=[-a-z0-9.]{1,253}/)${dnsLabel}(?:\\.${dnsLabel})*/)?${name}`;
export const LABEL_KEY = new RegExp(`^${key}$`);
export const LABEL_VALUE = new RegExp(`^(?:${name})?$`);
const termPattern = new RegExp(
  `^(?:(!)? ?(${key})|(${key}) ?(?:(==?|!=|[<>]) ?(.*)| (in|notin) ?\\((.*)\\)))$`,
);
const maxLength = 65_536;

/** The selector in the syntax of a request. A value that would change its meaning is refused. */
export function formatSelector(selector: Selector): string {
  if (typeof selector === 'string') return selector;
  const { matchLabels = {}, matchExpressions = [], ...rest } = selector;
  // Read as "no terms", a plain map of labels would select everything.
  const [stray] = Object.keys(rest);
  if (stray) throw new Error(`Label selector: "${stray}" is not a field; put labels under matchLabels`);
  const terms = Object.entries(matchLabels).map(([label, value]) => `${checked(label, [value])}=${value}`);
  for (const { key: label, operator, values = [] } of matchExpressions) {
    checked(label, values);
    if (operator === 'Exists' && values.length === 0) terms.push(label);
    else if (operator === 'DoesNotExist' && values.length === 0) terms.push(`!${label}`);
    else if ((operator === 'In' || operator === 'NotIn') && values.length > 0) {
      // The server trips over two empty values at the end of a list.
      terms.push(`${label} ${operator.toLowerCase()} (${[...new Set(values)].join(',')})`);
    } else
      throw new Error(
        `Label selector: "${label}" needs In or NotIn with values, or Exists or DoesNotExist without`,
      );
  }
  return terms.join(',');
}

/** A test for labels that agrees with the API server's. */
export function compileSelector(selector: Selector): (labels: Labels | undefined) => boolean {
  const text = formatSelector(selector).replace(/[ \t\r\n]+/g, ' ');
  if (text.length > maxLength) throw new Error(`Label selector: longer than ${maxLength} characters`);
  const tests = unpadded(text) ? splitTerms(text).map(compileTerm) : [];
  return (labels = {}) => tests.every((test) => test(labels));
}

// Not `trim`: to the server a no-break space is part of a word.
function unpadded(text: string): string {
  return text.replace(/^ | $/g, '');
}

function splitTerms(text: string): string[] {
  const terms: string[] = [];
  let inList = false;
  for (const piece of text.split(',')) {
    terms.push(inList ? `${terms.pop()},${piece}` : piece);
    inList = !piece.includes(')') && (inList || piece.includes('('));
  }
  return terms.map(unpadded);
}

function compileTerm(term: string): (labels: Labels) => boolean {
  const match = termPattern.exec(term);
  if (!match)
    throw new Error(`Label selector: cannot read "${term}"; use key, !key, key=value or key in (a,b)`);
  const [, not, bare, label = '', sign, value = '', word, list] = match;
  if (bare) return (labels) => Object.hasOwn(labels, bare) === !not;
  const values = list?.split(',').map(unpadded) ?? [value];
  checked(label, values);
  if (sign === '<' || sign === '>') {
    const limit = int64(value);
    if (limit === undefined) throw new Error(`Label selector: "${term}" needs a whole number`);
    return (labels) => {
      const found = int64(labels[label] ?? '');
      return found !== undefined && (sign === '<' ? found < limit : found > limit);
    };
  }
  const wanted = sign !== '!=' && word !== 'notin';
  return (labels) => values.includes(labels[label] as string) === wanted;
}

function int64(text: string): bigint | undefined {
  return /^\d+$/.test(text) && BigInt(text) < 2n ** 63n ? BigInt(text) : undefined;
}

function checked(label: string, values: readonly string[]): string {
  if (!LABEL_KEY.test(label)) throw new Error(`Label selector: "${label}" is not a label's key`);
  for (const value of values) {
    if (typeof value !== 'string' || !LABEL_VALUE.test(value))
      throw new Error(`Label selector: ${JSON.stringify(value)} is not a value that label ${label} can have`);
  }
  return label;
}

/** Whether `object` meets a field selector of the form `path=value,path=value`. */
export function matchesFields(object: object, fieldSelector = ''): boolean {
  const terms = fieldSelector.split(',').filter(Boolean);
  return terms.every((term) => {
    const [path = '', value] = term.split('=');
    return String((dig(object, ...path.split('.')) as string | number | boolean | undefined) ?? '') === value;
  });
}
