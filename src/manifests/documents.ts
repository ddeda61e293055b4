// From the bytes of a file to its documents.
import { isNode } from 'yaml';
import { ManifestError } from './errors.js';
import { parseSimple } from './simple.js';
import { Fault, parseTree } from './syntax.js';
import { toValue, type Expansion } from './values.js';

export type Path = readonly (string | number)[];

export interface ParsedDocument {
  readonly value: unknown;
  /** The line of what is at `path`, or else of the nearest thing that holds it. */
  readonly lineOf: (path: Path) => number | undefined;
}

interface Piece {
  readonly text: string;
  readonly line: number;
}

/** UTF-16 if a byte order mark says so, else UTF-8. */
export function decode(bytes: Uint8Array): string {
  const buffer = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
  if (buffer[0] === 0xff && buffer[1] === 0xfe) return buffer.toString('utf16le');
  if (buffer[0] !== 0xfe || buffer[1] !== 0xff) return buffer.toString();
  return Buffer.from(buffer.subarray(0, buffer.length & ~1))
    .swap16()
    .toString('utf16le');
}

export function* parseDocuments(content: string, file: string): Generator<ParsedDocument> {
  const whole = content.replace(/^\ufeff/, '').replace(/\r\n?/g, '\n');
  const expansion = { values: 0, characters: 0 };
  for (const piece of jsonPieces(whole) ?? yamlPieces(whole, file)) {
    const simple = parseSimple(piece.text);
    let full = simple ? undefined : parseFully(piece, file, expansion);
    const { value } = simple ?? full ?? {};
    const lineOf = (path: Path): number | undefined =>
      simple && path.length === 0
        ? piece.line + newlines(piece.text.slice(0, simple.offset))
        : (full ??= parseFully(piece, file, expansion)).lineOf(path);
    if (value !== null) yield { value, lineOf };
  }
}

function parseFully(piece: Piece, file: string, expansion: Expansion): ParsedDocument {
  let { text } = piece;
  let counted = { offset: 0, line: piece.line };
  // The items of a long List ask in order, so counting goes on from the last answer.
  const lineAt = (offset: number): number => {
    const from = offset < counted.offset ? { offset: 0, line: piece.line } : counted;
    counted = { offset, line: from.line + newlines(text.slice(from.offset, offset)) };
    return counted.line;
  };
  try {
    const { document, fault, ...tree } = parseTree(text);
    text = tree.text;
    if (fault) throw fault;
    const lineOf = (path: Path): number => {
      const node = document.getIn(path, true);
      if (isNode(node) && node.range) return lineAt(node.range[0]);
      return path.length > 0 ? lineOf(path.slice(0, -1)) : piece.line;
    };
    return { value: toValue(document.contents, expansion), lineOf };
  } catch (error) {
    if (!(error instanceof Fault)) throw error;
    const line = lineAt(Math.min(error.offset, text.trimEnd().length));
    throw new ManifestError([`${file}:${line}: ${error.message}`]);
  }
}

function newlines(text: string): number {
  let count = 0;
  for (let at = text.indexOf('\n'); at >= 0; at = text.indexOf('\n', at + 1)) count++;
  return count;
}

/** kubectl cuts at each `---` line before it parses, so every piece may have a byte order mark of its own. */
function* yamlPieces(text: string, file: string): Generator<Piece> {
  const control = text.search(/[^\t\n\x20-\x7e\x85\xa0-\ufffd]/);
  if (control >= 0) {
    const code = text.charCodeAt(control).toString(16).toUpperCase().padStart(4, '0');
    throw new ManifestError([
      `${file}:${newlines(text.slice(0, control)) + 1}: YAML allows no control character U+${code}; ` +
        'remove it, or save the file as UTF-8',
    ]);
  }
  let line = 1;
  for (const piece of text.split(/(?<=^|\n)\ufeff?---[ \t]*(?:#[^\n]*)?(?=\n|$)/)) {
    const clean = piece.replace(/^(\n?)\ufeff/, '$1').replaceAll('\x85', '\n');
    yield { text: clean.endsWith('\n') ? clean : `${clean}\n`, line };
    line += newlines(piece);
  }
}

/** JSON objects, one after another with nothing between them. Undefined for any other text. */
function jsonPieces(text: string): Piece[] | undefined {
  if (!/^\s*\{/.test(text)) return undefined;
  const pieces: Piece[] = [];
  let [start, depth, line, quoted] = [0, 0, 1, false];
  for (let at = 0; at < text.length; at++) {
    const character = text[at];
    if (character === '"') quoted = !quoted;
    else if (quoted) at += character === '\\' ? 1 : 0;
    else if (character === '{') depth++;
    else if (character === '}' && --depth === 0) {
      const piece = text.slice(start, at + 1);
      try {
        JSON.parse(piece);
      } catch {
        return undefined;
      }
      const body = piece.trimStart();
      pieces.push({ text: body, line: line + newlines(piece) - newlines(body) });
      line += newlines(piece);
      start = at + 1;
    }
  }
  return text.slice(start).trim() ? undefined : pieces;
}
