// The string formats that the API server checks, each as lenient as the server's own check.
import { isIPv4, isIPv6 } from 'node:net';

function isDate(text: string): boolean {
  const date = new Date(`${text}T00:00:00Z`);
  return (
    /^\d{4}-\d\d-\d\d$/.test(text) && !Number.isNaN(date.getTime()) && date.toISOString().startsWith(text)
  );
}

function isDateTime(text: string): boolean {
  const [date = '', time = ''] = text.toLowerCase().split('t');
  return isDate(date) && /^([01]\d|2[0-3]):[0-5]\d:[0-5]\d(.\d+)?(z|[+-]\d\d:\d\d)$/u.test(time);
}

/** The server lets the parts of an IPv4 address start with zeros. */
function withoutPadding(address: string): string {
  return address.replace(/(?<![\da-f])0+(?=[\da-f])/gi, '');
}

function isV6(text: string): boolean {
  return !text.includes('%') && isIPv6(text);
}

function isCidr(text: string): boolean {
  const [, address = '', bits = ''] = /^([^/]+)\/(\d+)$/.exec(text) ?? [];
  const plain = withoutPadding(address);
  return isIPv4(plain) ? Number(bits) <= 32 : isV6(plain) && Number(bits) <= 128;
}

function isMac(text: string): boolean {
  const sizes = [6, 8, 20];
  if (/^[\da-f]{4}(\.[\da-f]{4})+$/i.test(text)) return sizes.includes(text.split('.').length * 2);
  return /^[\da-f]{2}([:-])[\da-f]{2}(\1[\da-f]{2})*$/i.test(text) && sizes.includes((text.length + 1) / 3);
}

function isHostname(text: string): boolean {
  if (Buffer.byteLength(text) > 255 || text.split('.').some((part) => Buffer.byteLength(part) > 63))
    return false;
  const letter = String.raw`[\d\p{S}\p{L}]`;
  const label = String.raw`${letter}([-\d\p{S}\p{L}]{0,61}${letter})?`;
  return new RegExp(String.raw`^(${letter}(-?${letter}{0,62})?|(${label}\.)+\p{L}{2,63})$`, 'u').test(text);
}

/** An absolute URI or an absolute path. */
function isUri(text: string): boolean {
  if (text === '*') return true;
  if (/\p{Cc}/u.test(text.replace(/[\x80-\x9f]/g, ''))) return false;
  const [, scheme, rest = ''] = /^([a-z][a-z\d+.-]*:)?([^?]*)/i.exec(text) ?? [];
  if (!rest.startsWith('/')) return scheme !== undefined;
  if (/%(?![\da-f]{2})/i.test(rest)) return false;
  if (scheme === undefined || !rest.startsWith('//')) return true;
  const authority = rest.slice(2).split('/')[0] ?? '';
  const at = authority.lastIndexOf('@');
  const host = authority.slice(at + 1);
  return (
    /^[\w.:~!$&'()*+,;=%@-]*$/.test(authority.slice(0, Math.max(at, 0))) &&
    /^([\w.:~!$&'()*+,;=[\]<>"-]|\P{ASCII}|%25|%[89a-f])*$/iu.test(host) &&
    (host.startsWith('[') ? /\](:\d*)?$/.test(host) : /^[^:]*$|:\d*$/.test(host))
  );
}

const ATOM = String.raw`[\w!#$%&'*+/=?^\x60{|}~\u0080-\uffff-]+`;
const DOTTED = String.raw`${ATOM}(\.${ATOM})*`;
const QUOTED = String.raw`"([^"\\\r\n]|\\.)+"`;
const ADDRESS = `(${DOTTED}|${QUOTED})@[ \\t]*${DOTTED}`;
const EMAIL = new RegExp(
  String.raw`^[ \t]*(${ADDRESS}([ \t]*\([^()]*\))?|([^<>@,;:"[\]\\]|${QUOTED})*<[ \t]*${ADDRESS}>)[ \t]*$`,
);

function isIsbn(text: string, length: 10 | 13): boolean {
  const plain = text.replace(/[\t\n\f\r -]/g, '');
  if (!(length === 10 ? /^\d{9}[\dX]$/ : /^\d{13}$/).test(plain)) return false;
  const weight = (index: number): number => (length === 10 ? index + 1 : 1 + 2 * (index % 2));
  const sum = [...plain].reduce(
    (total, digit, i) => total + weight(i) * (digit === 'X' ? 10 : Number(digit)),
    0,
  );
  return sum % (length === 10 ? 11 : 10) === 0;
}

function isCard(text: string): boolean {
  const digits = text.replace(/\D/g, '');
  const issued =
    /^(4\d{12}(\d{3})?|5[1-5]\d{14}|6(011|5\d\d)\d{12}|3[47]\d{13}|3(0[0-5]|[68]\d)\d{11}|(2131|1800|35\d{3})\d{11})$/;
  const luhn = [...digits].reverse().map((digit, i) => Number(i % 2 ? '0246813579'[Number(digit)] : digit));
  return issued.test(digits) && luhn.reduce((a, b) => a + b, 0) % 10 === 0;
}

function isDuration(text: string): boolean {
  // The Greek mu is escaped, as one character past Latin-1 doubles the memory that a bundle's text takes.
  if (/^[+-]?(0|((\d+(\.\d*)?|\.\d+)(ns|us|µs|\u03bcs|ms|s|m|h))+)$/.test(text)) return true;
  const unit = /^(ns|us|µs|ms|s|m|h|hr|d|w|wk)$|^(nano|micro|milli|sec|min|hour|day|week)/i;
  return [...text.matchAll(/\d\s*([a-zµ]+)/gi)].some(([, name = '']) => unit.test(name));
}

function like(regex: RegExp): (text: string) => boolean {
  return (text) => regex.test(text);
}

function uuid(version = '[\\da-f]', variant = '[\\da-f]'): (text: string) => boolean {
  const hex = '[\\da-f]';
  return like(
    new RegExp(`^${hex}{8}-?${hex}{4}-?${version}${hex}{3}-?${variant}${hex}{3}-?${hex}{12}$`, 'i'),
  );
}

const CHANNEL = String.raw`\s*(0|[1-9]\d?|1\d\d|2[0-4]\d|25[0-5])\s*`;

/** Each format's test, and what to write instead of a value that fails it. */
export const FORMATS = {
  bsonobjectid: [like(/^[\da-f]{24}$/i), '24 hexadecimal digits'],
  byte: [like(/^(?=.)([A-Za-z\d+/]{4})*([A-Za-z\d+/]{2}==|[A-Za-z\d+/]{3}=)?$/), 'base64 text'],
  cidr: [isCidr, 'an address range such as 10.0.0.0/8'],
  creditcard: [isCard, 'a credit card number'],
  date: [isDate, 'a date such as 2030-01-31'],
  'date-time': [isDateTime, 'a time such as 2030-01-31T12:00:00Z'],
  duration: [isDuration, 'a duration such as 30s'],
  email: [like(EMAIL), 'an email address'],
  hexcolor: [like(/^#?([\da-f]{3}|[\da-f]{6})$/i), 'a colour such as #ff8800'],
  hostname: [isHostname, 'a host name'],
  ipv4: [
    (text) => text.includes('.') && (isIPv4(withoutPadding(text)) || isV6(withoutPadding(text))),
    'an IPv4 address',
  ],
  ipv6: [isV6, 'an IPv6 address'],
  isbn: [(text) => isIsbn(text, 10) || isIsbn(text, 13), 'an ISBN'],
  isbn10: [(text) => isIsbn(text, 10), 'an ISBN of 10 digits'],
  isbn13: [(text) => isIsbn(text, 13), 'an ISBN of 13 digits'],
  mac: [isMac, 'a MAC address'],
  password: [() => true, 'any text'],
  rgbcolor: [
    like(new RegExp(`^rgb\\(${CHANNEL},${CHANNEL},${CHANNEL}\\)$`)),
    'a colour such as rgb(255,136,0)',
  ],
  ssn: [like(/^\d{3}[- ]\d\d[- ]\d{4}$/), 'a US social security number'],
  uri: [isUri, 'a URL such as https://example.com/path'],
  uuid: [uuid(), 'a UUID'],
  uuid3: [uuid('3'), 'a version 3 UUID'],
  uuid4: [uuid('4', '[89ab]'), 'a version 4 UUID'],
  uuid5: [uuid('5', '[89ab]'), 'a version 5 UUID'],
} satisfies Record<string, [(text: string) => boolean, string]>;

export type Format = keyof typeof FORMATS;
