// What most commands use. It loads no library, so that every command starts quickly.
import { messageOf } from '../src/util/errors.js';

/** Parses a flag that may be given more than once. */
export function repeated(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

export function warn(message: string): void {
  console.error(`Warning: ${message}`);
}

/** Prints the error, and makes sure that the exit code is not 0. */
export function fail(error: unknown): void {
  console.error(process.env.OPKIT_DEBUG ? error : `opkit: ${messageOf(error)}`);
  process.exitCode ||= 1;
}
