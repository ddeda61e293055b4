import type { Command } from 'commander';
import { isCrd } from '../../src/kube/groups.js';
import { withClient } from '../cluster-options.js';
import { projectObjects } from '../installation.js';
import { removable } from '../ownership.js';
import { withRecord } from '../deploy/record.js';
import { removeObjects, withRemovalFlags, type RemovalFlags } from '../removal.js';

export function define(command: Command): void {
  withRemovalFlags(command)
    .option('--keep-crds', 'keep the CRDs, their resources and the namespace')
    .addHelpText('after', '\nExample:\n  opkit undeploy --keep-crds')
    .action((flags: RemovalFlags & { keepCrds?: boolean }) =>
      withClient(flags, async (client) => {
        const project = await projectObjects(flags);
        // The namespace may hold resources too, and with the operator gone their finalizers would strand it.
        const objects = withRecord(project).filter(
          (object) => !flags.keepCrds || !(isCrd(object) || object.kind === 'Namespace'),
        );
        await removeObjects(client, await removable(client, objects, project), flags);
      }),
    );
}
