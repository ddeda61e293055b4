// ECK refuses in Go's form, `FIELD: Invalid value: VALUE: CAUSE`, where VALUE can be kilobytes of a whole struct.

const maxLength = 500;
// Far above any denial. It bounds the work on text that someone else wrote.
const maxInput = 65_536;
const fault =
  /(?:^\[?|, )((?:spec|metadata)[^\s:]*): (Invalid value|Unsupported value|Duplicate value|Forbidden|Required value|Too long)(?:: )?/;
const heading = /Elasticsearch\.elasticsearch\.k8s\.elastic\.co "[^"]*" is invalid: /;

/** ECK's refusal of a write as `CAUSE (FIELD)` for each fault, or undefined if `text` is anything else. */
export function denialIn(text: string): string | undefined {
  const start = heading.exec(text);
  if (!start) return undefined;
  let rest = text.slice(start.index + start[0].length, maxInput);
  if (rest.startsWith('[')) rest = rest.replace(/\]$/, '');

  const fields = new Map<string, string[]>();
  for (let found = fault.exec(rest); found; found = fault.exec(rest)) {
    const [whole, field = '', type = ''] = found;
    rest = rest.slice(found.index + whole.length);
    if (/^(Invalid|Unsupported|Duplicate)/.test(type)) rest = afterValue(rest);
    const end = fault.exec(rest)?.index ?? rest.length;
    const cause = rest.slice(0, end).trim() || type;
    fields.set(cause, [...(fields.get(cause) ?? []), field]);
    rest = rest.slice(end);
  }
  const faults = [...fields].map(([cause, paths]) => `${cause} (${paths.join(', ')})`);
  return faults.length > 0 ? clip(faults.join('; ')) : undefined;
}

/** Any message of ECK's, on one line and short enough for an Event. */
export function shorten(text: string): string {
  return denialIn(text) ?? clip(text);
}

/** What follows the value that `text` starts with. The value is in JSON or Go's syntax, and may hold any text. */
function afterValue(text: string): string {
  let depth = 0;
  for (const { 0: token, index } of text.matchAll(/"(?:[^"\\]|\\.)*"?|[[{(]|[\]})]|[:,] /g)) {
    if ('[{('.includes(token)) depth++;
    else if (']})'.includes(token)) depth--;
    else if (depth === 0 && token === ': ') return text.slice(index + 2);
    else if (depth === 0 && token === ', ') return text.slice(index);
  }
  return '';
}

/** A Go error has its context first and its cause last, so the middle is what goes. */
function clip(text: string): string {
  const characters = [...text.slice(0, maxInput).replace(/\s+/g, ' ').trim()];
  if (characters.length > maxLength) characters.splice(maxLength / 2, characters.length - maxLength + 1, '…');
  return characters.join('');
}
