/** `T`, read-only at every depth. Cached objects have this type, and are frozen to match. */
export type Frozen<T> = T extends object ? { readonly [Key in keyof T]: Frozen<T[Key]> } : T;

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

/** A deep copy of a cached object that is free to edit. */
export function editable<T>(object: T): Thawed<T> {
  return JSON.parse(JSON.stringify(object)) as Thawed<T>;
}
