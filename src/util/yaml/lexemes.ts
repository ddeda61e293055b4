import { CST, Lexer } from 'yaml';

/**
 * The lexemes of `text`, as Go reads them. Go lets the later lines of `[...]`, `{...}` and quoted text start in
 * any column, which YAML allows only at the top of a document. So each gets a lexer that takes it for the top.
 */
export function* lexemesOf(text: string): Generator<string> {
  let lexer = new Lexer().lex(text);
  let [offset, flowDepth] = [0, 0];
  let [isScalar, atTop] = [false, false];
  for (let next = lexer.next(); !next.done; next = lexer.next()) {
    const lexeme = next.value;
    const type: string | null = isScalar ? null : CST.tokenType(lexeme);
    const opens = type === 'flow-seq-start' || type === 'flow-map-start';
    if (
      flowDepth === 0 &&
      !atTop &&
      (opens || (type?.endsWith('quoted-scalar') && isCutShort(lexeme, text, offset)))
    ) {
      lexer = new Lexer().lex(text.slice(offset));
      // The mark for the start of a document.
      lexer.next();
      atTop = true;
      continue;
    }
    if (opens) flowDepth++;
    else if (type === 'flow-error-end') flowDepth = 0;
    else if (type === 'flow-seq-end' || type === 'flow-map-end') flowDepth = Math.max(flowDepth - 1, 0);
    else if (type === 'newline' && flowDepth === 0) atTop = false;
    isScalar = type === 'scalar';
    if (!isScalar && type !== 'doc-mode' && type !== 'flow-error-end') offset += lexeme.length;
    if (type === 'double-quoted-scalar' && lexeme.includes("\\'")) {
      // Go takes \' for an escape. Spaces make up for the backslashes, so that offsets stay true.
      const plain = lexeme.replace(/\\[^]/g, (escape) => (escape === "\\'" ? "'" : escape));
      yield plain;
      if (plain !== lexeme) yield ' '.repeat(lexeme.length - plain.length);
    } else yield lexeme;
  }
}

/** Whether quoted text lacks its closing quote, and a later line may have it. */
function isCutShort(lexeme: string, text: string, offset: number): boolean {
  const quote = lexeme.charAt(0);
  const rest = lexeme.slice(1).replace(quote === '"' ? /\\[^]/g : /''/g, '');
  return !rest.endsWith(quote) && text.includes(quote, offset + lexeme.length);
}
