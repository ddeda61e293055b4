import { isUtf8 } from 'node:buffer';
import { TerminalError } from 'cdk8s-operator-kit';

/** Redis takes no longer argument from a client that has not signed in. */
const maxBytes = 16_384;

/**
 * Refuses a password that the server could not start with, before its Pod is replaced. It reaches the container as
 * a variable, which must be text.
 */
export function checkPassword(
  { name, key }: { name: string; key: string },
  base64: string | undefined,
): void {
  if (base64 === undefined) return;
  const bytes = Buffer.from(base64, 'base64');
  const problem =
    (bytes.length === 0 && 'is empty') ||
    (bytes.length > maxBytes && `is over ${maxBytes} bytes`) ||
    (!isUtf8(bytes) && 'is not UTF-8') ||
    (bytes.includes(0) && 'holds a NUL byte');
  if (!problem) return;
  const message = `The password under the key ${key} of Secret ${name} ${problem}; use text, such as what "openssl rand -hex 24" prints`;
  throw new TerminalError('InvalidPassword', message);
}
