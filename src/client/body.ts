import { StringDecoder } from 'node:string_decoder';
import { gunzipSync } from 'node:zlib';

/** Of a Pod's log, or of what a command prints. */
export const maxOutputBytes = 8 * 2 ** 20;

/** An answer was abandoned as it grew past its request's `maxBytes`. */
export class TooLargeError extends Error {
  override readonly name = 'TooLargeError';

  constructor(maxBytes: number) {
    super(`The answer is larger than ${maxBytes} bytes`);
  }
}

/** Takes an answer as it comes. Either call may throw. */
export interface Body {
  write(chunk: Buffer): void;
  end(): string;
}

/** Keeps all of an answer. `maxBytes` holds both before and after it is unpacked. */
export function wholeBody(gzipped: boolean, maxBytes = Infinity): Body {
  const chunks: Buffer[] = [];
  let bytes = 0;
  return {
    write(chunk) {
      if ((bytes += chunk.length) > maxBytes) throw new TooLargeError(maxBytes);
      chunks.push(chunk);
    },
    end() {
      const whole = chunks.length === 1 ? (chunks.pop() as Buffer) : Buffer.concat(chunks.splice(0));
      if (!gzipped) return whole.toString();
      try {
        return gunzipSync(whole, maxBytes < Infinity ? { maxOutputLength: maxBytes } : {}).toString();
      } catch (error) {
        const tooLarge = (error as NodeJS.ErrnoException).code === 'ERR_BUFFER_TOO_LARGE';
        throw tooLarge ? new TooLargeError(maxBytes) : error;
      }
    },
  };
}

/** Passes on each whole line, and keeps nothing. */
export function lineBody(onLine: (line: string) => void): Body {
  const decoder = new StringDecoder();
  let text = '';
  return {
    write(chunk) {
      const fresh = decoder.write(chunk);
      text += fresh;
      if (!fresh.includes('\n')) return;
      const lines = text.split('\n');
      text = lines.pop() ?? '';
      for (const line of lines) if (line) onLine(line);
    },
    end: () => '',
  };
}
