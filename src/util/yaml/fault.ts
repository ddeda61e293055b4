import type { YAMLError } from 'yaml';

/** What is wrong at an offset in a text. The message never quotes a value, which may be a secret. */
export class YamlFault extends Error {
  constructor(
    message: string,
    readonly offset: number,
  ) {
    super(message);
  }

  /** Where it is, counted from 1. What is missing at the end is put on the last line that holds something. */
  placeIn(text: string): { line: number; column: number } {
    const before = text.slice(0, Math.min(this.offset, text.trimEnd().length));
    return { line: newlines(before) + 1, column: before.length - before.lastIndexOf('\n') };
  }
}

export function newlines(text: string): number {
  let count = 0;
  for (let at = text.indexOf('\n'); at >= 0; at = text.indexOf('\n', at + 1)) count++;
  return count;
}

export function faultOf({ code, message, pos: [offset] }: YAMLError, text: string): YamlFault {
  const fault = (cause: string): YamlFault => new YamlFault(cause, offset);
  // What comes along when text is copied from a page, and is hard to see or to recognise as the cause.
  const [line = ''] = text.slice(text.lastIndexOf('\n', offset - 1) + 1).split('\n', 1);
  if (line.startsWith('```')) return fault('this is a Markdown fence; remove it');
  if (/^\s*\/[/*]/.test(line)) return fault('a comment starts with "#" in YAML, and JSON has none');
  if (/^ *\xa0|[:-]\xa0/.test(line)) return fault('a no-break space (U+00A0) stands for a space; replace it');
  if (code === 'TAB_AS_INDENT') return fault('a tab is used to indent; use spaces');
  if (code === 'BLOCK_AS_IMPLICIT_KEY') {
    return fault('a value runs into a key; check the indentation, and quote a value that holds ": "');
  }
  if (code === 'TAG_RESOLVE_FAILED') return fault('this is no valid tag; quote a value that starts with "!"');
  // The library may quote the text at fault.
  if (code === 'BAD_DQ_ESCAPE') return fault('invalid YAML: a backslash starts no escape; write \\\\');
  return fault(`invalid YAML: ${message.replace(/: [^]*/, '')}`);
}
