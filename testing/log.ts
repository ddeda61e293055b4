/** One line of an operator's log. */
export interface LogLine {
  readonly level: 'debug' | 'info' | 'warn' | 'error';
  readonly msg: string;
  readonly [field: string]: unknown;
}

/** Gathers JSON log lines. Anything else, such as what Node itself prints, counts as a warning. */
export function collectLog(): { logs: LogLine[]; write: (line: string) => void } {
  const logs: LogLine[] = [];
  const write = (line: string): void => {
    if (process.env.OPKIT_TEST_LOG) process.stderr.write(`${line.trimEnd()}\n`);
    logs.push(line.startsWith('{') ? (JSON.parse(line) as LogLine) : { level: 'warn', msg: line });
  };
  return { logs, write };
}
