import type { Command } from 'commander';
import { dig } from '../../src/util/json.js';
import { forceOption } from '../apply-options.js';
import { withClient } from '../cluster-options.js';
import { warn } from '../common.js';
import { applyObjects, projectCrds, withInstallationFlags, type InstallationFlags } from '../installation.js';

export function define(command: Command): void {
  withInstallationFlags(command)
    .addOption(forceOption())
    .addHelpText('after', '\nExample:\n  opkit install --context kind-dev')
    .action((flags: InstallationFlags) =>
      withClient(flags, async (client) => {
        const crds = await projectCrds(flags);
        await applyObjects(client, crds, flags);
        for (const crd of crds) {
          if (dig(crd, 'spec', 'conversion', 'strategy') !== 'Webhook') continue;
          warn(`${crd.metadata.name} converts between versions only once the operator is deployed`);
        }
      }),
    );
}
