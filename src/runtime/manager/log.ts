import { pino, type DestinationStream, type Logger } from 'pino';

/** JSON lines, or on a terminal lines for people. They go to standard error unless `to` is given. */
export async function createLog(level: string, to?: DestinationStream): Promise<Logger> {
  const options = { level, base: null, timestamp: pino.stdTimeFunctions.isoTime };
  if (to ?? !process.stderr.isTTY) {
    return pino(
      { ...options, formatters: { level: (label) => ({ level: label }) } },
      // Handing each line to a worker thread costs more than writing it, and loses the last ones in a crash.
      to ?? pino.destination({ dest: 2, sync: true }),
    );
  }
  const { default: pretty } = await import('pino-pretty');
  const colorize = !process.env.NO_COLOR;
  return pino(
    options,
    pretty({ destination: 2, sync: true, singleLine: true, colorize, ignore: 'reconcileID' }),
  );
}
