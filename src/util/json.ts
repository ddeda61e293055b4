export type Json = Record<string, unknown>;

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

const farIndex = 2 ** 32 - 2;

/** For such a key V8 makes an array that long, so `{"1000": 1}` takes 12 KB. */
export function isSmallNumber(key: string): boolean {
  return key.length < 5 && /^\d{2,}$/.test(key);
}

/** Sets a key that came from a user, which may be `__proto__`. */
export function put(object: Json, key: string, value: unknown): void {
  if (isSmallNumber(key) && !(farIndex in object)) {
    // After one far index, V8 keeps the object's numbered keys in a table instead.
    object[farIndex] = null;
    delete object[farIndex];
  }
  if (key !== '__proto__') object[key] = value;
  else Object.defineProperty(object, key, { value, enumerable: true, writable: true, configurable: true });
}

/** What lies at `path`, if anything does. */
export function dig(value: unknown, ...path: string[]): unknown {
  for (const key of path) value = isRecord(value) && Object.hasOwn(value, key) ? value[key] : undefined;
  return value;
}
