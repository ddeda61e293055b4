import { RE2JS, RE2JSException } from 're2js';

// A step takes about 3 µs and 500 bytes to compile.
const MAX_STEPS_EACH = 200_000;
const MAX_STEPS_IN_ALL = 600_000;

const escape = String.raw`\\Q[^]*?(?:\\E|$)|\\[pPx]\{[^{}]*\}|\\[^]`;
const characterClass = String.raw`\[\^?\]?(?:\[:\^?[a-z]+:\]|\\[^]|[^\]])*\]?`;
const token = new RegExp(
  String.raw`${escape}|${characterClass}|\(\?[-imsU]*\)|\{(\d+)(?:,(\d*))?\}|[^]`,
  'g',
);

/** About how much work compiling `pattern` is, found without doing it. `a{1000}` becomes a thousand steps. */
function stepsOf(pattern: string): number {
  // The parser takes quadratic time over some patterns.
  let total = pattern.length ** 2 / 20_000;
  if (total > MAX_STEPS_EACH) return total;
  const count = (kind: RegExp): number => pattern.match(kind)?.length ?? 0;
  total += 50 * count(/\\p/gi);
  // To ignore case in a range, it visits every character in it.
  if (/\(\?[-msU]*i/.test(pattern)) total += 2500 * count(/-(\\x\{|[\u0100-\uffff])/g);
  const groupStarts: number[] = [];
  let last = 0;
  for (const [text, least, most] of pattern.matchAll(token)) {
    if (text === '(') groupStarts.push(total);
    else if (text === ')') last = ++total - (groupStarts.pop() ?? 0);
    else if (least) {
      // Go refuses a count above 1000.
      const added = last * Math.min(Math.max(Number(most || least) - 1, 0), 1000);
      total += added;
      last += added;
    } else if (/^([*+?]|\(\?.*|\\Q\\E)$/.test(text)) total++;
    else total += last = text.length;
    if (total > MAX_STEPS_EACH) break;
  }
  return total;
}

type Verdict =
  { readonly problem: string } | { readonly problem?: undefined; readonly matchesEmpty: boolean };

/** Checks the regular expressions of one Prometheus: each only once, and within one budget for all. */
export class RegexChecker {
  private readonly verdicts = new Map<string, Verdict>();
  private steps = 0;

  check(pattern: string): Verdict {
    const verdict = this.verdicts.get(pattern) ?? this.compile(pattern);
    this.verdicts.set(pattern, verdict);
    return verdict;
  }

  private compile(pattern: string): Verdict {
    const steps = stepsOf(pattern);
    const remedy = 'use fewer or smaller repeats such as {1000}';
    if (steps > MAX_STEPS_EACH) return { problem: `expands to more than ${MAX_STEPS_EACH} steps; ${remedy}` };
    if ((this.steps += steps) > MAX_STEPS_IN_ALL) {
      return { problem: `brings the regular expressions to more than ${MAX_STEPS_IN_ALL} steps; ${remedy}` };
    }
    try {
      return { matchesEmpty: RE2JS.compile(pattern).matches('') };
    } catch (error) {
      if (error instanceof RE2JSException) return { problem: "is not a regular expression in Go's syntax" };
      throw error;
    }
  }
}
