import { hash } from 'node:crypto';

/** A short fingerprint. Stored annotations hold these, so the method may never change. */
export function digest(text: string): string {
  return hash('sha256', text, 'hex').slice(0, 32);
}
