import type { Logger } from 'pino';
import type { Operator } from '../src/controller/operator.js';
import { asFlags } from '../src/controller/settings.js';
import { parseFlags } from '../src/runtime/manager/flags.js';
import { Manager, type ManagerProps } from '../src/runtime/manager/manager.js';

export interface Launched {
  readonly manager: Manager;
  readonly stop: () => Promise<void>;
}

/** `settings` as arguments. */
export function argsFor(operator: Operator, settings: object | undefined): string[] {
  return Object.entries(asFlags(operator, settings)).map(([flag, text]) => `--${flag}=${text}`);
}

/** Runs just the controllers: no server and no lease. */
export function launch(
  operator: Operator,
  args: readonly string[],
  log: Logger,
  props: Pick<ManagerProps, 'writer' | 'source' | 'connections'> = {},
): Launched {
  const flags = parseFlags(operator, ['--health-probe-bind-address=0', ...args]);
  const manager = new Manager({ operator, flags, log, ...props });
  const ended = manager.run();
  // A failure is for whoever calls `stop` to see.
  ended.catch(() => undefined);
  return {
    manager,
    stop() {
      manager.stop();
      return ended;
    },
  };
}
