import { createHash } from 'node:crypto';

/** A short fingerprint. Stored annotations hold these, so the method may never change. */
export function digest(text: string): string {
  return createHash('sha256').update(text).digest('hex').slice(0, 32);
}
