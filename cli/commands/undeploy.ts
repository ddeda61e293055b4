import type { Command } from 'commander';
import { isCrd } from '../../src/kube/groups.js';
import { withClient } from '../cluster-options.js';
import { hasGuards, keepOnlyGuards } from '../guards.js';
import { projectObjects } from '../installation.js';
import { withDeployRecord } from '../deploy/record.js';
import { removeObjects, withRemovalFlags, type RemovalFlags } from '../removal.js';

export function define(command: Command): void {
  withRemovalFlags(command)
    .option('--keep-crds', 'keep the CRDs, their resources and the namespace')
    .addHelpText('after', '\nExample:\n  opkit undeploy --keep-crds')
    .action((flags: RemovalFlags & { keepCrds?: boolean }) =>
      withClient(flags, async (client) => {
        const project = await projectObjects(flags);
        // The namespace may hold resources too, and with the operator gone their finalizers would strand it.
        // The next deploy acts on what is written meanwhile, so its writers' rights are still checked.
        const objects = withDeployRecord(project).filter(
          (object) => !flags.keepCrds || !(isCrd(object) || object.kind === 'Namespace' || hasGuards(object)),
        );
        await removeObjects(client, objects, project, flags);
        if (flags.keepCrds)
          await keepOnlyGuards(client, project.filter(hasGuards), flags.dryRun === 'server');
      }),
    );
}
