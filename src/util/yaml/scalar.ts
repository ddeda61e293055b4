// Scalars as kubectl's YAML library reads them: YAML 1.1, but with no base 60 and no dates.
import type { Scalar } from 'yaml';
import { integer } from '../exact-json.js';
import { YamlFault } from './fault.js';

type ScalarValue = string | number | bigint | boolean | null;

const words = new Map<string, ScalarValue>(
  (
    [
      ['y Y yes Yes YES true True TRUE on On ON', true],
      ['n N no No NO false False FALSE off Off OFF', false],
      [' ~ null Null NULL', null],
      ['.nan .NaN .NAN', NaN],
      ['.inf .Inf .INF +.inf +.Inf +.INF', Infinity],
      ['-.inf -.Inf -.INF', -Infinity],
    ] as const
  ).flatMap(([spellings, value]) => spellings.split(' ').map((word) => [word, value] as const)),
);

const whole = /^([-+]?)(0x[\da-f]+|0b[01]+|0o?[0-7]+|0|[1-9]\d*)$/i;
const fraction = /^[-+]?(\.\d+|\d+(\.\d*)?)(e[-+]?\d+)?$/i;

function wholeNumber(text: string): bigint | undefined {
  const [, sign, digits] = whole.exec(text.replaceAll('_', '')) ?? [];
  if (digits === undefined || digits.length > 100) return undefined;
  const size = BigInt(digits.replace(/^0(?=\d)/, '0o'));
  if (sign === '-') return size <= 2n ** 63n ? -size : undefined;
  return size < 2n ** 64n ? size : undefined;
}

export function plainScalar(text: string): ScalarValue {
  const word = words.get(text);
  if (word !== undefined) return word;
  if (!/^[-+.\d]/.test(text)) return text;
  // After a leading dot, an underscore counts only between digits.
  if (text.startsWith('.') && /\D_|_(\D|$)/.test(text)) return text;
  const exact = wholeNumber(text);
  if (exact !== undefined) return integer(exact);
  const digits = text.replaceAll('_', '');
  return fraction.test(digits) && Number.isFinite(Number(digits)) ? Number(digits) + 0 || 0 : text;
}

const standardTag = 'tag:yaml.org,2002:';
const taggedTypes = new Map([
  ['int', /number|bigint/],
  ['float', /number|bigint/],
  ['bool', /boolean/],
  ['null', /object/],
]);

export function kubectlScalar({ source, tag, type, range: [offset] }: Scalar.Parsed): ScalarValue {
  const name = tag?.startsWith(standardTag) ? tag.slice(standardTag.length) : '';
  if (name === 'binary') return Buffer.from(source, 'base64').toString();
  const wanted = taggedTypes.get(name);
  if (!wanted && (tag || type !== 'PLAIN')) return source;
  const value = plainScalar(source);
  if (wanted && !wanted.test(typeof value)) throw new YamlFault(`this value is no !!${name}`, offset);
  if (typeof value === 'number' && !Number.isFinite(value)) {
    throw new YamlFault(`JSON has no number ${source}; quote it`, offset);
  }
  return value;
}

/** The JSON key for an unquoted YAML key: `on` gives "true", and `1.10` gives "1.1". */
export function kubectlKey(text: string): string | null {
  const value = plainScalar(text);
  if (value === null) return null;
  if (typeof value !== 'number' || wholeNumber(text) !== undefined) return String(value);
  // Go's shortest form of a 32-bit float.
  const single = Math.fround(value);
  if (!Number.isFinite(single)) return Number.isNaN(single) ? '.nan' : single > 0 ? '.inf' : '-.inf';
  let digits = 0;
  while (Math.fround(Number(single.toExponential(digits))) !== single) digits++;
  const shortest = single.toExponential(digits);
  const exponent = Number(shortest.split('e')[1]);
  return exponent < -4 || exponent >= 6 ? shortest.replace(/e(.)(\d)$/, 'e$10$2') : String(Number(shortest));
}
