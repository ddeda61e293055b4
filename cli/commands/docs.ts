import { join } from 'node:path';
import type { Command } from 'commander';
import { findProject, loadOperator } from '../project.js';

export function define(command: Command): void {
  command
    .option('--out <folder>', "where the pages go (default: the project's docs/reference)")
    .option('--check', 'write nothing, and fail if a page is stale')
    .addHelpText('after', '\nExample:\n  opkit docs --check')
    .action(async ({ out, check }: { out?: string; check?: boolean }) => {
      const root = findProject();
      const { kinds } = await loadOperator(root);
      const { checkPages, writePages } = await import('../reference-pages.js');
      (check ? checkPages : writePages)(kinds, out ?? join(root, 'docs/reference'));
    });
}
