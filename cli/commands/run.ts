import { join } from 'node:path';
import type { Command } from 'commander';
import { withClient } from '../cluster-options.js';
import { refuseIfDeployed } from '../deploy/running.js';
import { refuseIfUnguarded } from '../guards.js';
import { findProject, importFromProject, loadOperator } from '../project.js';
import { flagValues } from '../why/flags.js';

const entry = 'operators/manager.ts';

export function define(command: Command): void {
  command
    .argument('[flags...]', 'the operator\'s own flags, which "opkit run -- --help" lists')
    .option('--lend-rights', "run even where the cluster does not check writers' rights")
    .allowUnknownOption()
    .addHelpText(
      'after',
      `
It runs with your own rights, and needs the CRDs: see "opkit install". It serves no webhooks unless told where.
It refuses to run beside the deployed operator, and where writers' rights are not checked.

Example:
  opkit run --context staging --namespace team-a --log-level debug`,
    )
    .action(async (flags: string[], { lendRights }: { lendRights?: boolean }) => {
      const root = findProject();
      if (!flags.includes('--help') && !flags.includes('-h')) {
        const given = (flag: string): string[] => flagValues([{ name: 'manager', args: flags }], flag);
        const operator = await loadOperator(root);
        const cluster = { kubeconfig: given('kubeconfig').at(-1), context: given('context').at(-1) };
        await withClient(cluster, async (client) => {
          await refuseIfDeployed(client, operator.name, given('namespace'));
          if (!lendRights) await refuseIfUnguarded(client, operator);
        });
      }
      // In this process, so that signals and the exit code are the operator's own.
      process.argv = [process.execPath, join(root, entry), ...flags];
      await importFromProject(root, entry);
    });
}
