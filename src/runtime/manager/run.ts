import { CommanderError } from 'commander';
import type { Operator } from '../../controller/operator.js';
import { explain } from '../../util/errors.js';
import { startTracing } from '../record/start-tracing.js';
import { parseFlags } from './flags.js';
import { createLog, flushLog } from './log.js';
import { Manager } from './manager.js';
import type { Timing } from '../timing.js';

/**
 * Is the operator's whole process: it reads the flags, runs until SIGTERM or SIGINT, and exits. The exit code
 * is 1 when it cannot start or loses its lease.
 */
export async function run(
  operator: Operator,
  argv: readonly string[] = process.argv.slice(2),
): Promise<never> {
  return runWith(operator, argv, {});
}

/** `run`, for a test that shortens its waits. */
export async function runWith(
  operator: Operator,
  argv: readonly string[],
  timing: Partial<Timing>,
): Promise<never> {
  let code = 0;
  let stopTracing: (() => Promise<void>) | undefined;
  let report = (message: string): void => console.error(message);
  try {
    const flags = parseFlags(operator, argv);
    const log = await createLog(flags.logLevel);
    stopTracing = await startTracing(operator.name, log);
    const manager = new Manager({ operator, flags, log, timing });
    report = (message) => log.error(message);
    // One controller's forgotten await should not take the others down.
    process.on('unhandledRejection', (error) =>
      log.error({ error: explain(error) }, 'A promise was not awaited, and failed'),
    );
    // A second signal finds no handler, and ends the process at once.
    for (const signal of ['SIGTERM', 'SIGINT']) process.once(signal, () => manager.stop());
    await manager.run();
  } catch (error) {
    if (error instanceof CommanderError) process.exit(error.exitCode);
    report(explain(error));
    code = 1;
  }
  await stopTracing?.();
  await flushLog();
  // A handler that hangs may still hold the event loop open.
  process.exit(code);
}
