import { ApplyError } from '../src/apply/errors.js';
import type { ObjectResult } from '../src/apply/result.js';
import type { RunOptions } from '../src/apply/run.js';
import { groupKindOf } from '../src/kube/groups.js';
import type { RunFlags } from './apply-options.js';

const colours = { red: 31, green: 32, yellow: 33, cyan: 36 };

export function paint(stream: NodeJS.WriteStream, colour: keyof typeof colours, text: string): string {
  const plain = !stream.isTTY || process.env.NO_COLOR || process.env.TERM === 'dumb';
  return plain ? text : `\x1b[${colours[colour]}m${text}\x1b[0m`;
}

export function printDiff(diff: string): void {
  const marks = { '+': 'green', '-': 'red', '@': 'cyan' } as const;
  process.stdout.write(
    diff.replace(/^[-+@].*/gm, (line) => paint(process.stdout, marks[line[0] as '+'], line)),
  );
}

/** kubectl's line for a result: `deployment.apps/web created`. */
export function resultLine(result: ObjectResult, dryRun = false): string {
  const { name, action, message } = result;
  const kind = groupKindOf(result).toLowerCase();
  const subject = action === 'deleted' || action === 'absent' ? `${kind} "${name}"` : `${kind}/${name}`;
  return `${subject} ${action}${dryRun ? ' (server dry run)' : ''}${message ? ` (${message})` : ''}`;
}

/** Prints the results of `work` as they come, with a line of progress on a terminal, and sets the exit code. */
export async function printing(
  { output, dryRun }: RunFlags,
  work: (
    hooks: Pick<RunOptions, 'onResult' | 'onProgress' | 'onWarning'>,
  ) => Promise<readonly ObjectResult[]>,
): Promise<readonly ObjectResult[]> {
  const { stdout, stderr } = process;
  let shown = false;
  const progress = (text: string): void => {
    if (!stderr.isTTY || process.env.TERM === 'dumb' || !(shown || text)) return;
    stderr.write(`\r\x1b[K${text.slice(0, (stderr.columns || 80) - 1)}`);
    shown = text !== '';
  };
  const print = (stream: NodeJS.WriteStream, line: string): void => {
    progress('');
    stream.write(`${line}\n`);
  };

  let results: readonly ObjectResult[];
  try {
    results = await work({
      onProgress: progress,
      onWarning: (message) => print(stderr, `${paint(stderr, 'yellow', 'Warning:')} ${message}`),
      onResult(result) {
        if (result.action === 'failed') print(stderr, `${paint(stderr, 'red', 'Error:')} ${result.message}`);
        else if (!output) print(stdout, resultLine(result, dryRun === 'server'));
      },
    });
  } catch (error) {
    if (!(error instanceof ApplyError)) throw error;
    ({ results } = error);
    process.exitCode = 1;
  } finally {
    progress('');
  }
  if (output) print(stdout, JSON.stringify({ results }, null, 2));
  return results;
}
