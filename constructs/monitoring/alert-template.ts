import { quoted } from '../workload/problems.js';

const strings = /"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|`[^`]*`/g;

const comment = /(?:-\s)?\/\*[^]*?\*\/(?:\s-)?}}/y;
const command = new RegExp(`(?:${strings.source}|[^"'\`])*?}}`, 'y');

// Go's keywords and functions, and then Prometheus' functions.
const words = `if else end range with define block template break continue nil true false and or not eq ne
  lt le gt ge len index slice call print printf println html js urlquery query first label
  value strvalue args reReplaceAll safeHtml match title toUpper toLower graphLink tableLink
  sortByLabel stripPort stripDomain humanize humanize1024 humanizeDuration humanizePercentage
  humanizeTimestamp toTime toDuration now pathPrefix externalURL parseDuration urlQueryEscape`.split(/\s+/);

/** Finds the usual slips in a Go template: an action or block left open, and a name that does not exist. */
export function badTemplate(text: string): string | undefined {
  const defined = new Set(['$labels', '$value', '$externalLabels', '$externalURL']);
  let blocks = 0;
  for (let start = text.indexOf('{{'); start >= 0;) {
    const action = /^(-\s)?\/\*/.test(text.slice(start + 2, start + 6)) ? comment : command;
    action.lastIndex = start + 2;
    const [found] = action.exec(text) ?? [];
    if (found === undefined)
      return 'is not a template: "{{" has no "}}", or a quote or comment inside is left open';
    start = text.indexOf('{{', action.lastIndex);
    const code = found.replace(/^-\s/, '').replace(strings, '""');
    if (code.startsWith('/*')) continue;
    if (/^[-\s]*}}$/.test(code)) return 'is not a template: there is nothing between "{{" and "}}"';
    const stranger = code
      .match(/(?<![\p{L}\p{N}_$.])\p{L}[\p{L}\p{N}_]*/gu)
      ?.find((word) => !words.includes(word));
    if (stranger) return `is not a template: ${quoted(stranger)} is no function; a variable starts with $`;
    if (/^\s*(if|range|with|define|block)\b/.test(code)) blocks++;
    if (/^\s*end\b/.test(code) && --blocks < 0) return 'is not a template: an "end" closes nothing';
    const variables = (part: string): string[] => part.match(/\$[\p{L}\p{N}_]+/gu) ?? [];
    variables(code.slice(0, code.indexOf('=') + 1)).forEach((name) => defined.add(name));
    const unknown = variables(code).find((name) => !defined.has(name));
    if (unknown) return `is not a template: ${quoted(unknown)} is not defined; use $labels or $value`;
  }
  return blocks > 0 ? 'is not a template: an "if", "range" or "with" has no "end"' : undefined;
}
