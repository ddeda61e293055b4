// Durations and URLs in the props. Each function gives what is wrong, or nothing.

const units = { y: 31_536e6, w: 6048e5, d: 864e5, h: 36e5, m: 6e4, s: 1000, ms: 1 };
const duration = /^(?=.)(?:(\d+)y)?(?:(\d+)w)?(?:(\d+)d)?(?:(\d+)h)?(?:(\d+)m)?(?:(\d+)s)?(?:(\d+)ms)?$/;

export function badDuration(text: string): string | undefined {
  const match = duration.exec(text);
  const total = Object.values(units).reduce(
    (sum, unit, index) => sum + unit * Number(match?.[index + 1] ?? 0),
    0,
  );
  // Go counts nanoseconds in 63 bits.
  if (text === '0' || (match && total < 2 ** 63 / 1e6)) return undefined;
  return 'is not a duration; use whole numbers with units, such as 30s, 1h30m or 15d';
}

export function badUrl(url: string): string | undefined {
  if (!/^https?:\/\/\S+$/.test(url) || !URL.canParse(url)) {
    return 'is not a URL; start it with http:// or https://, and write a space as %20';
  }
  return undefined;
}
