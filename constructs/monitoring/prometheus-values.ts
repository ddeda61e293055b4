// The small grammars inside Prometheus' files. Each function gives what is wrong, or nothing.
import { quoted } from '../workload/problems.js';

const units = { y: 31_536e6, w: 6048e5, d: 864e5, h: 36e5, m: 6e4, s: 1000, ms: 1 };
const duration = /^(?=.)(?:(\d+)y)?(?:(\d+)w)?(?:(\d+)d)?(?:(\d+)h)?(?:(\d+)m)?(?:(\d+)s)?(?:(\d+)ms)?$/;

/** Undefined if Prometheus would not take `text` for a duration. */
export function milliseconds(text: unknown): number | undefined {
  if (text === '0') return 0;
  const match = typeof text === 'string' && duration.exec(text);
  if (!match) return undefined;
  const total = Object.values(units).reduce(
    (sum, unit, index) => sum + unit * Number(match[index + 1] ?? 0),
    0,
  );
  // Go counts nanoseconds in 63 bits.
  return total < 2 ** 63 / 1e6 ? total : undefined;
}

export function badDuration(text: unknown): string | undefined {
  if (text === undefined || milliseconds(text) !== undefined) return undefined;
  return 'is not a duration; use whole numbers with units, such as 30s, 1h30m or 15d';
}

/** Prometheus 3 takes any name but the empty one. Version 2, or a config that asks for them, has `legacy` rules. */
export function badLabelNames(labels: object = {}, legacy: boolean): string | undefined {
  const name = Object.keys(labels).find((each) => (legacy ? !/^[a-zA-Z_]\w*$/.test(each) : !each));
  if (name === undefined) return undefined;
  return legacy ? `has the name ${quoted(name)}; ${legacyRemedy('"_"')}` : 'has an empty name';
}

export function badMetricName(name: string, legacy: boolean): string | undefined {
  if (/[{}]/.test(name)) return `is ${quoted(name)}; put labels under labels, and a selector in expr`;
  return legacy && !/^[a-zA-Z_:][\w:]*$/.test(name)
    ? `is ${quoted(name)}; ${legacyRemedy('"_", ":"')}`
    : undefined;
}

function legacyRemedy(others: string): string {
  return `Prometheus 2, like metric_name_validation_scheme: legacy, takes only ${others}, letters and, after the first, digits`;
}

export function badUrl(url: string): string | undefined {
  if (!/^https?:\/\/\S+$/.test(url) || !URL.canParse(url)) {
    return 'is not a URL; start it with http:// or https://, and write a space as %20';
  }
  return undefined;
}
