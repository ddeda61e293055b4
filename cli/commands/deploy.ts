import type { Command } from 'commander';
import { stringify } from '../../src/util/exact-json.js';
import { forceOption, switchOption } from '../apply-options.js';
import { withClient } from '../cluster-options.js';
import * as installation from '../installation.js';

export function define(command: Command): void {
  installation
    .withInstallationFlags(command.requiredOption('--image <name>', "the operator's image"))
    .addOption(forceOption())
    .addOption(switchOption('wait', 'wait until the operator is ready'))
    .addHelpText('after', '\nExample:\n  opkit deploy --image registry.example.com/demo:1.0.0 --wait')
    .action((flags: installation.InstallationFlags) =>
      withClient(flags, async (client) => {
        const objects = await installation.projectObjects(flags);
        if (!stringify(objects).includes(`"image":${stringify(flags.image)}`)) {
          throw new Error('main.ts has no OperatorChart, so --image would have no effect');
        }
        const stored = await installation.storedForms(
          client,
          objects.filter(({ kind }) => kind === 'Namespace' || kind === 'ClusterRoleBinding'),
        );
        installation.checkNamespace(stored);
        await installation.applyObjects(
          client,
          installation.withoutForeignNamespaces(objects, stored),
          flags,
        );
      }),
    );
}
