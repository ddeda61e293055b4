import { RE2JS } from 're2js';
import { messageOf } from '../../util/errors.js';
import { SchemaError } from '../openapi.js';

const compiled = new Map<string, RE2JS>();

function compile(pattern: string): RE2JS {
  let regex = compiled.get(pattern);
  if (!regex) compiled.set(pattern, (regex = RE2JS.compile(pattern)));
  return regex;
}

/** Matches as the API server does: by RE2, which also takes linear time on any text. */
export function matches(pattern: string, text: string): boolean {
  return compile(pattern).test(text);
}

export function quotePattern(text: string): string {
  return text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');
}

// An escape, a class, or the opening of a group.
const TOKEN = /\\u\{[\da-f]+\}|\\u[\da-f]{4}|\\.|\[(?:\\.|[^\]\\])*\]|\(\?<?[=!]|\(\?<\w+>/gis;
const ESCAPE = /\\u\{[\da-f]+\}|\\u[\da-f]{4}|\\.|\[/gis;

/** A JavaScript regular expression in the syntax of Go's RE2, which the API server uses. */
export function toRe2(regex: RegExp, path: string): string {
  const refuse = (what: string): never => {
    throw new SchemaError(
      path,
      `has the pattern ${String(regex)}, and Kubernetes (RE2) lacks ${what}; rewrite it, or use schema.rule()`,
    );
  };
  const escape = (text: string): string => {
    if (text === '[') return '\\[';
    if (/^\\u./.test(text)) return `\\x{${text.replace(/[\\u{}]/g, '')}}`;
    if (/^\\[1-9k]/.test(text)) return refuse('back references');
    // JavaScript reads these as plain letters, and RE2 as commands.
    if (/^\\[aAzQEC]/.test(text)) return text.slice(1);
    if (/^\\[pP]/.test(text) && !regex.unicode) return text.slice(1);
    return text === '\\/' ? '/' : text;
  };
  if (/[yv]/.test(regex.flags)) refuse('the flags y and v');
  const body = regex.source.replace(TOKEN, (token) => {
    if (token.startsWith('\\')) return escape(token);
    if (token === '[^]') return '[\\s\\S]';
    if (token === '[]') return refuse('empty classes');
    if (token.startsWith('[')) return `[${token.slice(1).replace(ESCAPE, escape)}`;
    return token.endsWith('>') ? '(' : refuse('lookahead and lookbehind');
  });
  const flags = regex.flags.replace(/[^ims]/g, '');
  const pattern = flags ? `(?${flags})${body}` : body;
  try {
    compile(pattern);
  } catch (error) {
    refuse(`some of it (${messageOf(error)})`);
  }
  return pattern;
}
