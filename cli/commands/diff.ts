import type { Command } from 'commander';
import { compare } from '../../src/apply/diff.js';
import * as flags from '../apply-options.js';
import { printDiff, resultLine } from '../apply-output.js';
import { withClient } from '../cluster-options.js';
import { warn } from '../common.js';

export function define(command: Command): void {
  flags
    .withWriteFlags(flags.withInputFlags(command))
    .addHelpText(
      'after',
      '\nExit code: 0 for no differences, 1 for some, 2 for a failure.\n\nExample:\n  opkit diff -R -f dist',
    )
    // A mistyped flag must not look like a difference.
    .exitOverride(({ exitCode }) => process.exit(exitCode && 2))
    .action(async (given: flags.InputFlags & flags.WriteFlags) => {
      process.exitCode = 2;
      const { results, finish } = await withClient(given, (client) =>
        compare(client, given.filename, {
          ...flags.runOptions(given),
          ...flags.writeOptions(given),
          onWarning: warn,
        }),
      );
      const changed = results.filter(({ diff }) => diff).map(({ diff }) => diff);
      for (const diff of changed.sort()) printDiff(diff);
      for (const result of results) {
        const notable = result.message || result.action === 'pruned' || result.action === 'recreated';
        if (notable && result.action !== 'failed') console.error(resultLine(result, true));
      }
      finish();
      process.exitCode = changed.length > 0 ? 1 : 0;
    });
}
