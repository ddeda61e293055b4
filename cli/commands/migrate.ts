import type { Command } from 'commander';
import { messageOf } from '../../src/util/errors.js';
import { withClient, withClusterOptions, type ClusterOptions } from '../cluster-options.js';
import { migrate, type Migration } from '../migrate.js';

interface Options extends ClusterOptions {
  readonly dryRun?: boolean;
}

function summary({ storageVersion, dropped, written }: Migration, dryRun = false): string {
  if (dropped.length === 0 && written === 0) return `all objects are stored as ${storageVersion} already`;
  const [rewrote, removed] = dryRun ? ['would rewrite', 'would remove'] : ['rewrote', 'removed'];
  const objects = `${rewrote} ${written} object${written === 1 ? '' : 's'} as ${storageVersion}`;
  return dropped.length > 0
    ? `${objects}, and ${removed} ${dropped.join(', ')} from storedVersions`
    : objects;
}

export function define(command: Command): void {
  withClusterOptions(command)
    .argument('<crd...>', 'the names of the CRDs, as "kubectl get crds" shows them')
    .option('--dry-run', 'have the server check each write, and store none')
    .addHelpText('after', '\nExample:\n  opkit migrate dailyjobs.jobs.example.com')
    .action((names: string[], options: Options) =>
      withClient(options, async (client) => {
        for (const name of names) {
          const onProgress = (done: number, total: number): void => {
            if (done % 500 === 0) console.error(`${name}: ${done} of ${total}`);
          };
          try {
            const migration = await migrate(client, name, { dryRun: options.dryRun, onProgress });
            console.log(`${name}: ${summary(migration, options.dryRun)}`);
          } catch (error) {
            console.error(`opkit: ${messageOf(error)}`);
            process.exitCode = 1;
          }
        }
      }),
    );
}
