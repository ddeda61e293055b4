// JSON that keeps 64-bit integers. Those that a double cannot hold are bigints.
import { randomUUID } from 'node:crypto';

const mark = randomUUID();
const marked = new RegExp(`"${mark}(-?\\d+)"`, 'g');

/** An integer as Kubernetes holds it: exact within 64 bits, and a double beyond. */
export function integer(value: bigint): number | bigint {
  return Number.isSafeInteger(Number(value)) || BigInt.asIntN(64, value) !== value ? Number(value) : value;
}

export function stringify(value: unknown): string {
  try {
    return JSON.stringify(value);
  } catch {
    // It holds a bigint, which is rare, and a replacer is slow.
  }
  return JSON.stringify(value, (_key, each: unknown) =>
    typeof each === 'bigint' ? `${mark}${each}` : each,
  ).replace(marked, '$1');
}

export function parse<T>(text: string): T {
  if (!/[:,[]\s*-?\d{16}/.test(text)) return JSON.parse(text) as T;
  const quoted = text.replace(/"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g, (token) =>
    /^-?\d{16,}$/.test(token) ? `"${mark}${token}"` : token,
  );
  return JSON.parse(quoted, (_key, each: unknown) =>
    typeof each === 'string' && each.startsWith(mark) ? integer(BigInt(each.slice(mark.length))) : each,
  ) as T;
}
