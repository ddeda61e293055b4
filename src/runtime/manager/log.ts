import type { Writable } from 'node:stream';
import { pino, type DestinationStream, type Logger } from 'pino';
import { wait } from '../../util/wait.js';

// How much is buffered for a reader that has stalled.
const maxBacklog = 4 * 2 ** 20;

/** JSON lines, or on a terminal lines for people. They go to standard error unless `to` is given. */
export async function createLog(level: string, to?: DestinationStream): Promise<Logger> {
  const options = { level, base: null, timestamp: pino.stdTimeFunctions.isoTime };
  if (to ?? !process.stderr.isTTY) {
    const log: Logger = pino(
      { ...options, formatters: { level: (label) => ({ level: label }) } },
      to ?? lossy(process.stderr, (lines) => log.error({ lines }, 'Dropped log lines, as nothing read them')),
    );
    return log;
  }
  const { default: pretty } = await import('pino-pretty');
  const colorize = !process.env.NO_COLOR;
  return pino(
    options,
    pretty({ destination: 2, sync: true, singleLine: true, colorize, ignore: 'reconcileID' }),
  );
}

/** Gives a slow reader a moment to take the last lines, which say why the process ends. */
export async function flushLog(): Promise<void> {
  if (process.stderr.writableLength > 0)
    await Promise.race([new Promise((resolve) => process.stderr.write('', resolve)), wait(2000)]);
}

/**
 * Node writes to a pipe at once while there is room, so a crash loses nothing, and queues without end when there
 * is none. pino's own destination would block the thread instead.
 */
function lossy(stream: Writable, onDropped: (lines: number) => void): DestinationStream {
  let dropped = 0;
  // A reader that has gone is no reason to stop.
  stream.on('error', () => undefined);
  stream.on('drain', () => {
    const lines = dropped;
    dropped = 0;
    if (lines > 0) onDropped(lines);
  });
  return { write: (line) => void (stream.writableLength > maxBacklog ? dropped++ : stream.write(line)) };
}
