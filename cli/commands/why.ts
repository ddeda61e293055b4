import { Option, type Command } from 'commander';
import { withClient, withClusterOptions } from '../cluster-options.js';
import { warn } from '../common.js';
import { namespaceName } from '../preview/namespace.js';
import type { WhyOptions } from '../why/why.js';

export function define(command: Command): void {
  withClusterOptions(command)
    .argument('<resource...>', 'KIND/NAME or KIND NAME, with KIND spelled any way that kubectl takes it')
    .option('-n, --namespace <name>', "the resource's namespace (default: the context's)", namespaceName)
    .addOption(new Option('-o, --output <format>', 'print the report in this format').choices(['json']))
    .option('-w, --watch', 'print it again whenever it changes, until Ctrl-C')
    .option(
      '--operator-namespace <name>',
      'where the operator runs, if you may not look that up',
      namespaceName,
    )
    .addHelpText(
      'after',
      `
It changes nothing, and says what it may not read.
Exit code: 0 if the resource is ready and has no warning, 1 if not, 2 for a failure.

Example:
  opkit why redis/cache -n shop --watch`,
    )
    // A mistyped flag must not look like a resource that is not ready.
    .exitOverride(({ exitCode }) => process.exit(exitCode && 2))
    .action(async (words: string[], flags: Omit<WhyOptions, 'print' | 'warn'>) => {
      process.exitCode = 2;
      const { why } = await import('../why/why.js');
      // A closed pipe, as with "grep -m 1", ends a watch.
      const unread = new AbortController();
      process.stdout.once('error', () => unread.abort());
      const options = { ...flags, print: console.log, warn, signal: unread.signal };
      process.exitCode = (await withClient(flags, (client) => why(client, words, options))) ? 0 : 1;
    });
}
