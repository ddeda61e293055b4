// The one way in which YAML is read. The library recurses, and a stack overflow inside it can abort Node. So
// nesting and size are checked token by token, before it builds anything from them.
import { Composer, CST, Parser, type Document } from 'yaml';
import { faultOf, newlines, YamlFault } from './fault.js';
import { lexemesOf } from './lexemes.js';
import { tooDeep, Usage, yamlLimits } from './limits.js';
import { Converter, type Dialect } from './values.js';

export interface YamlOptions extends Dialect {
  /** Shared by texts that count together against the limits. */
  readonly usage?: Usage;
  readonly maxTokens?: number;
  /**
   * For documents that may be very long. Each map or list in one becomes its value as soon as it ends, and is
   * empty in the tree. `scalar` then gets only a part of the path.
   */
  readonly shedsTree?: boolean;
}

export interface YamlDocument {
  readonly value: unknown;
  readonly tree: Document.Parsed;
}

// The library's own test for repeated keys takes quadratic time.
const settings = { schema: 'failsafe', merge: true, uniqueKeys: false };
// A shorter document keeps its whole tree, so that messages can name the very line.
const shedFromOffset = 128 * 1024;
// Shedding less costs more than it saves.
const leastShedTokens = 8;

/** The documents in `text`, of which there is at least one. Throws a YamlFault. */
export function* readYaml(text: string, options: YamlOptions = {}): Generator<YamlDocument, void> {
  const { usage = new Usage() } = options;
  const converter = new Converter(options, usage);
  const contentsOf = (tree: Document.Parsed): Document.Parsed['contents'] => {
    // Go lets a comment follow a quote or a bracket directly.
    tree.errors = tree.errors.filter(({ message }) => !message.startsWith('Comments must be separated'));
    // The library measures a key from the end of the value before it, which is too early if that was shed.
    tree.errors = tree.errors.filter(
      ({ code, pos }) => code !== 'KEY_OVER_1024_CHARS' || pos[1] - pos[0] > 1024,
    );
    if (tree.errors[0]) throw faultOf(tree.errors[0], text);
    return tree.contents;
  };
  const shed = (value: Collection, depth: number): void => {
    const part = { type: 'document' as const, offset: value.offset, start: [], value };
    for (const tree of treesOf([part], text.length)) converter.keep(contentsOf(tree)!, depth);
    value.items = [];
  };
  for (const tree of treesOf(tokensOf(text, options, shed), text.length)) {
    usage.documents++;
    if (usage.excess) throw new YamlFault(usage.excess, tree.range[0]);
    yield { value: converter.document(contentsOf(tree)), tree };
  }
}

function* treesOf(tokens: Iterable<CST.Token>, end: number): Generator<Document.Parsed> {
  const composer = new Composer(settings);
  for (const token of tokens) {
    // The library makes an Error of every fault. Their stacks would take as much memory as the whole tree.
    const { stackTraceLimit } = Error;
    Error.stackTraceLimit = 0;
    let finished: Document.Parsed[];
    try {
      finished = [...composer.next(token)];
    } finally {
      Error.stackTraceLimit = stackTraceLimit;
    }
    yield* finished;
  }
  yield* composer.end(true, end);
}

type Collection = CST.BlockMap | CST.BlockSequence | CST.FlowCollection;

/** The library joins text line by line, or in double quotes letter by letter. This is that cost, in tokens. */
function weightOf(lexeme: string): number {
  return Math.floor(Math.max(lexeme.startsWith('"') ? lexeme.length / 16 : 0, newlines(lexeme) / 4));
}

function* tokensOf(
  text: string,
  { maxTokens = yamlLimits.tokens, shedsTree }: YamlOptions,
  shed: (collection: Collection, depth: number) => void,
): Generator<CST.Token> {
  const parser = new Parser();
  /** The parser's stack, with the number of tokens that were held when each began. */
  const open: { token: CST.Token; before: number }[] = [];
  let held = 0;
  // What holds an anchor, an alias or a tag has no meaning apart from its document.
  let lastReference = -1;
  for (const lexeme of lexemesOf(text)) {
    const { offset, stack } = parser;
    for (const token of parser.next(lexeme)) {
      // The document is composed as it stands, so nothing more may be shed from it.
      open.length = 0;
      yield token;
      // Only the first fault is reported, and it is this one or an earlier one.
      if (token.type === 'error') return;
    }
    if (stack.length > yamlLimits.depth + 2) throw new YamlFault(tooDeep, offset);
    if (shedsTree) held += weightOf(lexeme);
    if (lexeme !== CST.SCALAR && !/^ +$/.test(lexeme) && ++held > maxTokens) {
      const size = `${maxTokens} tokens (keys, values, punctuation, comments and line ends; long text counts as many)`;
      throw new YamlFault(`${shedsTree ? 'one list or map' : 'the file'} has more than ${size}`, offset);
    }
    if (!shedsTree) continue;
    while (open.length > 0 && open.at(-1)!.token !== stack[open.length - 1]) {
      const { token, before } = open.pop()!;
      // The top two levels stay, for the lines of a List's items.
      const isWorthIt = open.length > 2 && offset > shedFromOffset && held - before >= leastShedTokens;
      if (isWorthIt && CST.isCollection(token) && token.offset > lastReference) {
        shed(token, open.length - 1);
        held = before + 1;
      }
    }
    while (open.length < stack.length) open.push({ token: stack[open.length]!, before: held });
    if (/^[&*!]/.test(lexeme)) lastReference = offset;
  }
  yield* parser.end();
}
