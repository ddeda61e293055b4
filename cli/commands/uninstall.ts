import type { Command } from 'commander';
import { withClient } from '../cluster-options.js';
import { bareGuardsIn } from '../guards.js';
import { crdsIn, projectObjects } from '../installation.js';
import { removeObjects, withRemovalFlags, type RemovalFlags } from '../removal.js';

export function define(command: Command): void {
  withRemovalFlags(command)
    .addHelpText(
      'after',
      '\nEvery resource of those kinds goes too.\n\nExample:\n  opkit uninstall --context kind-dev',
    )
    .action((flags: RemovalFlags) =>
      withClient(flags, async (client) => {
        const project = await projectObjects(flags);
        const objects = [...crdsIn(project), ...(await bareGuardsIn(client, project))];
        await removeObjects(client, objects, project, flags);
      }),
    );
}
