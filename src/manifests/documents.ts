// From the text of a file to its documents.
import { isNode } from 'yaml';
import { measureJson } from '../util/json-size.js';
import { newlines, YamlFault } from '../util/yaml/fault.js';
import { yamlLimits, type Usage } from '../util/yaml/limits.js';
import { readYaml } from '../util/yaml/read.js';
import { kubectlKey, kubectlScalar } from '../util/yaml/scalar.js';
import { ManifestError } from './errors.js';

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

/** An empty document has the value null. */
export function* parseDocuments(content: string, file: string, usage: Usage): Generator<ParsedDocument> {
  const whole = content.replace(/^\ufeff/, '').replace(/\r\n?/g, '\n');
  for (const piece of jsonPieces(whole) ?? yamlPieces(whole, file)) yield parsePiece(piece, file, usage);
}

function parsePiece({ text, line }: Piece, file: string, usage: Usage): ParsedDocument {
  let counted = { offset: 0, line };
  // The items of a long List ask in order, so counting goes on from the last answer.
  const lineAt = (offset: number): number => {
    const between = newlines(text.slice(Math.min(offset, counted.offset), Math.max(offset, counted.offset)));
    counted = { offset, line: counted.line + (offset < counted.offset ? -between : between) };
    return counted.line;
  };
  try {
    const [first, second] = readYaml(text, {
      scalar: kubectlScalar,
      key: kubectlKey,
      usage,
      shedsTree: true,
    });
    if (second) {
      const cause = 'another document starts here; put "---" on a line of its own before it';
      throw new YamlFault(cause, second.tree.range[0]);
    }
    const lineOf = (path: Path): number => {
      const node = first!.tree.getIn(path, true);
      if (isNode(node) && node.range) return lineAt(node.range[0]);
      return path.length > 0 ? lineOf(path.slice(0, -1)) : line;
    };
    return { value: first!.value, lineOf };
  } catch (error) {
    if (!(error instanceof YamlFault)) throw error;
    throw new ManifestError([`${file}:${line + error.placeIn(text).line - 1}: ${error.message}`]);
  }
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
  for (const piece of text.split(/(?<=^|\n)\ufeff?---[ \t]*(?:#[^\n]*)?(?=\n|$)/, yamlLimits.documents + 1)) {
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
      // The YAML reader says where a limit is passed.
      if (measureJson(piece, yamlLimits).excess) return undefined;
      try {
        JSON.parse(piece);
      } catch {
        return undefined;
      }
      const body = piece.trimStart();
      pieces.push({ text: body, line: line + newlines(piece) - newlines(body) });
      line += newlines(piece);
      start = at + 1;
      if (pieces.length > yamlLimits.documents) return pieces;
    }
  }
  return text.slice(start).trim() ? undefined : pieces;
}
