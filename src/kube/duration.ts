const MILLISECONDS: Record<string, number> = {
  ns: 1e-6,
  us: 1e-3,
  µs: 1e-3,
  ms: 1,
  s: 1e3,
  m: 6e4,
  h: 3.6e6,
};
const PART = String.raw`([0-9]+(\.[0-9]+)?)(ns|us|µs|ms|s|m|h)`;

export const MAX_DURATION_LENGTH = 32;
export const DURATION = new RegExp(`^(0|(${PART})+)$`);

/**
 * The milliseconds in a duration as Kubernetes writes it: 90000 for `1m30s`.
 * @throws RangeError if it is not a duration.
 */
export function parseDuration(duration: string): number {
  if (duration.length > MAX_DURATION_LENGTH || !DURATION.test(duration)) {
    const shown = JSON.stringify(duration.slice(0, MAX_DURATION_LENGTH));
    throw new RangeError(`${shown} is not a duration; use a number with a unit, such as 30s, 5m or 1h30m`);
  }
  let total = 0;
  for (const [, amount, , unit = ''] of duration.matchAll(new RegExp(PART, 'g'))) {
    total += Number(amount) * (MILLISECONDS[unit] ?? 0);
  }
  return total;
}
