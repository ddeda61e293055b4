// JSON that keeps 64-bit integers. Those that a double would round are bigints.
import { randomUUID } from 'node:crypto';

type Replacer = (key: string, value: unknown) => unknown;

const mark = randomUUID();
const marked = new RegExp(`"${mark}(-?\\d+)"`, 'g');
// With the digits spelled out and first, V8 searches in strides, at under 5% of the cost of parsing.
const longNumber = new RegExp(String.raw`${'\\d'.repeat(16)}(?<=(?:^|[:,[])\s*-?\d{16})`);
const tokens = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g;

/**
 * An integer as Kubernetes holds it: exact within 64 bits, and a double beyond. One that a double prints with the
 * same digits, such as 1e18, stays a number, so that what was written compares equal to what is read back.
 */
export function integer(value: bigint): number | bigint {
  const double = Number(value);
  return String(double) === String(value) || BigInt.asIntN(64, value) !== value ? double : value;
}

/** `JSON.stringify`, byte for byte, but that it also writes bigints. */
export function stringify(
  value: unknown,
  { replacer, indent }: { readonly replacer?: Replacer; readonly indent?: number } = {},
): string {
  try {
    return JSON.stringify(value, replacer, indent);
  } catch {
    // It holds a bigint, which is rare, and a replacer is slow.
  }
  const marking: Replacer = (key, given) => {
    const each = replacer ? replacer(key, given) : given;
    return typeof each === 'bigint' ? `${mark}${each}` : each;
  };
  return JSON.stringify(value, marking, indent).replace(marked, '$1');
}

export function parse<T>(text: string): T {
  const plain = JSON.parse(text) as T;
  if (!longNumber.test(text)) return plain;
  const quoted = text.replace(tokens, (token) =>
    /^-?\d{16,19}$/.test(token) && typeof integer(BigInt(token)) === 'bigint' ? `"${mark}${token}"` : token,
  );
  return quoted.length === text.length ? plain : (unmark(JSON.parse(quoted)) as T);
}

/** Not by a reviver, which recurses: one object that is nested thousands deep must not stop a watch. */
function unmark(value: unknown): unknown {
  const root = { value };
  const pending: Record<string, unknown>[] = [root];
  for (let holder; (holder = pending.pop());) {
    for (const [key, each] of Object.entries(holder)) {
      if (typeof each === 'string' && each.startsWith(mark)) holder[key] = BigInt(each.slice(mark.length));
      else if (typeof each === 'object' && each !== null) pending.push(each as Record<string, unknown>);
    }
  }
  return root.value;
}
