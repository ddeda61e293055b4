// From the text of one YAML document to its syntax tree.
import { Composer, CST, Lexer, Parser, type Document, type YAMLError } from 'yaml';
import { limits, tooDeep } from './limits.js';

/** A fault at an offset in `text`. */
export class Fault extends Error {
  constructor(
    message: string,
    readonly offset: number,
  ) {
    super(message);
  }
}

export interface Tree {
  readonly document: Document.Parsed;
  /** What the offsets refer to. It has the same lines as the text given. */
  readonly text: string;
  readonly fault?: Fault;
}

const maxRepairs = 200;

export function parseTree(text: string): Tree {
  for (let repairs = 0; ; repairs++) {
    const tokens = tokenize(text);
    const composer = new Composer({ schema: 'failsafe', uniqueKeys: false, resolveKnownTags: false });
    const [document, second] = [...composer.compose(tokens, true, text.length)] as [
      Document.Parsed,
      Document.Parsed?,
    ];
    const error = document.errors.find(({ message }) => !message.startsWith('Comments must be separated'));
    if (!error) {
      const fault =
        second &&
        new Fault('another document starts here; put "---" on a line of its own before it', second.range[0]);
      return { document, text, fault };
    }
    const repaired = repairs < maxRepairs ? indentContinuation(text, tokens) : text;
    if (repaired === text) return { document, text, fault: new Fault(explain(error, text), error.pos[0]) };
    text = repaired;
  }
}

function tokenize(text: string): CST.Token[] {
  const parser = new Parser();
  const tokens: CST.Token[] = [];
  for (const lexeme of new Lexer().lex(text)) {
    for (const token of parser.next(lexeme)) tokens.push(token);
    if (parser.stack.length > limits.depth + 2) throw new Fault(tooDeep, parser.offset);
  }
  return [...tokens, ...parser.end()];
}

function explain({ code, message, pos: [offset] }: YAMLError, text: string): string {
  // What comes along when text is copied from a page, and is hard to see or to recognise as the cause.
  const [line = ''] = text.slice(text.lastIndexOf('\n', offset - 1) + 1).split('\n', 1);
  if (line.startsWith('```')) return 'this is a Markdown fence; remove it';
  if (/^\s*\/[/*]/.test(line)) return 'a comment starts with "#" in YAML, and JSON has none';
  if (/^ *\xa0|[:-]\xa0/.test(line)) return 'a no-break space (U+00A0) stands for a space; replace it';
  if (code === 'TAB_AS_INDENT') return 'a tab is used to indent; use spaces';
  if (code === 'BLOCK_AS_IMPLICIT_KEY') {
    return 'a value runs into a key; check the indentation, and quote a value that holds ": "';
  }
  if (code === 'TAG_RESOLVE_FAILED') return 'this is no valid tag; quote a value that starts with "!"';
  // The library may quote the text at fault, which may be a secret.
  return `invalid YAML: ${message.replace(/: [^]*/, '')}`;
}

/**
 * kubectl lets the later lines of `[...]`, `{...}` and quoted text start in any column, which YAML forbids.
 * Indenting them changes no value. This does so for the first one that was cut short.
 */
function indentContinuation(text: string, tokens: CST.Token[]): string {
  let start = Infinity;
  for (const token of tokens) {
    if (token.type !== 'document') continue;
    CST.visit(token, ({ key, value }) => {
      for (const node of [key, value]) if (node && isCutShort(node)) start = Math.min(start, node.offset);
    });
  }
  if (start === Infinity) return text;
  let end = start;
  let depth = 0;
  for (const lexeme of new Lexer().lex(text.slice(start))) {
    if (lexeme === CST.DOCUMENT || lexeme === CST.SCALAR || lexeme === CST.FLOW_END) continue;
    end += lexeme.length;
    if (lexeme === '[' || lexeme === '{') depth++;
    if (lexeme === ']' || lexeme === '}') depth--;
    if (depth === 0) break;
  }
  if (depth > 0 || end >= text.length) return text;
  const column = start - text.lastIndexOf('\n', start);
  const indented = text.slice(start, end).replace(/\n */g, (lead) => lead.padEnd(column + 1));
  return text.slice(0, start) + indented + text.slice(end);
}

function isCutShort(node: CST.Token): boolean {
  if (node.type === 'flow-collection') return !/^[\]}]$/.test(node.end[0]?.source ?? '');
  if (node.type === 'single-quoted-scalar') return !node.source.slice(1).replaceAll("''", '').endsWith("'");
  return node.type === 'double-quoted-scalar' && !node.source.slice(1).replace(/\\[^]/g, '').endsWith('"');
}
