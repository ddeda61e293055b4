import type { Logger } from 'pino';
import type { Log } from '../../controller/define.js';
import type { Live } from '../../kube/kind.js';
import type { Journal } from '../record/journal.js';

type Line = [message: string] | [fields: object, message: string];

/** Lines that name the resource and the pass. Its logger is made on first use, as most passes log nothing. */
export class PassLog implements Log {
  private child?: Logger;

  constructor(
    private readonly parent: Logger,
    private readonly self: Live,
    private readonly journal: Journal,
  ) {}

  private get logger(): Logger {
    const { name, namespace } = this.self.metadata;
    const { id, traceId } = this.journal;
    return (this.child ??= this.parent.child({ namespace, name, reconcileID: id, trace_id: traceId }));
  }

  debug(...line: Line): void {
    this.logger.debug(...(line as [string]));
  }

  info(...line: Line): void {
    this.logger.info(...(line as [string]));
  }

  warn(...line: Line): void {
    this.logger.warn(...(line as [string]));
  }

  error(...line: Line): void {
    this.logger.error(...(line as [string]));
  }
}
