// The pass over an expression that comes before its grammar.

const MAX_DEPTH = 100;
// Each puts the tree one level deeper. The library gives up on a chain of about 300.
const MAX_OPERATORS = 250;

const strings = String.raw`"(?:[^"\\\n]|\\[^])*"?|'(?:[^'\\\n]|\\[^])*'?|\x60[^\x60]*\x60?`;
const token = new RegExp(String.raw`#.*|${strings}|[=!<>][=~/]|\.?\d(?:[eE][-+]\d|[\w.])*|\w+|\S`, 'g');
const digits = String.raw`\d+(?:_\d+)*`;
const goNumber = new RegExp(`^(?:0x(?:_?[\\da-f])+|${digits}\\.(?:e[-+]?${digits})?)$`, 'i');
const operator = /^([-+*/%^<>]|[=!<>]=|[<>]\/|and|or|unless|atan2|offset|@)$/i;

/** The limit that `source` passes, if any. Building and walking its tree both recurse. */
export function excessOf(source: string): string | undefined {
  /** For each open bracket, the operators in it so far, and the most on the way into any that it held. */
  const levels = [{ own: 0, inner: 0 }];
  for (const [text] of source.matchAll(token)) {
    const level = levels.at(-1)!;
    if (operator.test(text) || text === '[') level.own++;
    if (level.own + level.inner > MAX_OPERATORS) return `chains more than ${MAX_OPERATORS} operators`;
    if (/^[([{]$/.test(text)) levels.push({ own: text === '{' ? -Infinity : 0, inner: 0 });
    else if (/^[)\]}]$/.test(text) && levels.length > 1) {
      levels.pop();
      levels.at(-1)!.inner = Math.max(levels.at(-1)!.inner, level.own + level.inner);
    }
    if (levels.length > MAX_DEPTH + 1) return `is nested more than ${MAX_DEPTH} levels deep`;
  }
  return undefined;
}

/** `source` with what Prometheus takes, and the library's grammar does not, spelled otherwise at the same length. */
export function respelled(source: string): string {
  let [previous, bracket] = ['(', ''];
  return source.replace(token, (text) => {
    if (text.startsWith('#')) return text;
    const atOperand = /^([(,]|bool)$/i.test(previous) || (operator.test(previous) && previous !== 'offset');
    previous = atOperand && /^(and|or|unless|offset)$/i.test(text) ? 'metric' : text;
    if (/^[[\]{}]$/.test(text)) bracket = '[{'.includes(text) ? text : '';
    // Such as `1.` and `0X1F`. Only whether it is zero matters later.
    if (goNumber.test(text)) return (/^(0x)?[0_.]+(e[-+\d_]+)?$/i.test(text) ? '0' : '1').repeat(text.length);
    // A label in `by (...)` may hold a colon, and a metric may be called offset.
    if (!bracket && text === ':') return 'Z';
    if (!bracket && atOperand && /^offset$/i.test(text)) return 'metric';
    return text;
  });
}
