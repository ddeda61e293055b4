import { parse, stringify } from './exact-json.js';
import type { Json } from './json.js';

/** `T`, read-only at every depth. Cached objects have this type, and are frozen to match. */
export type Frozen<T> = T extends object ? { readonly [Key in keyof T]: Frozen<T[Key]> } : T;

/** For a parameter. Where `T` is generic, the compiler cannot see that it fits `Frozen<T>`. */
export type MaybeFrozen<T> = T | Frozen<T>;

/** The reverse of `Frozen`. */
export type Thawed<T> = T extends object ? { -readonly [Key in keyof T]: Thawed<T[Key]> } : T;

/** Freezes JSON data in place, at every depth. */
export function deepFreeze<T>(value: T): Frozen<T> {
  // Not by recursion: one object that is nested thousands deep must not stop a watch.
  for (const pending: unknown[] = [value]; pending.length > 0;) {
    const next = pending.pop();
    if (typeof next !== 'object' || next === null || Object.isFrozen(next)) continue;
    for (const child of Object.values(Object.freeze(next)))
      if (typeof child === 'object') pending.push(child);
  }
  return value as Frozen<T>;
}

// Deeper than this, little is alike, and the stack must hold.
const maxSharedDepth = 32;

/**
 * Freezes JSON data like `deepFreeze`, but first replaces each part that equals the same part of `like`, which is
 * frozen at every depth, with that. Objects of one kind are mostly alike, and so then take memory only where they differ.
 */
export function freezeLike<T extends object>(value: T, like: object | undefined): Frozen<T> {
  if (like && !Object.isFrozen(value)) shareParts(value as Json, like as Json, maxSharedDepth);
  return deepFreeze(value);
}

/** Says whether the two are equal as a whole, the order of their keys included. */
function shareParts(value: Json, like: Json, levels: number): boolean {
  const keys = Object.keys(value);
  const theirs = Object.keys(like);
  let equal = keys.length === theirs.length;
  for (let index = 0; index < keys.length; index++) {
    const key = keys[index] as string;
    const inPlace = theirs[index] === key;
    const other = inPlace || Object.hasOwn(like, key) ? like[key] : undefined;
    const part = value[key];
    // Text that is equal may still be a copy.
    if (
      part === other ||
      (levels > 0 && isAlike(part, other) && shareParts(part, other as Json, levels - 1))
    ) {
      value[key] = other;
      equal &&= inPlace;
    } else equal = false;
  }
  return equal;
}

function isAlike(part: unknown, other: unknown): part is Json {
  if (typeof part !== 'object' || typeof other !== 'object' || !part || !other) return false;
  return Array.isArray(part) === Array.isArray(other) && !Object.isFrozen(part);
}

/** A deep copy of a cached object that is free to edit. */
export function editable<T>(object: T): Thawed<T> {
  return parse(stringify(object));
}
