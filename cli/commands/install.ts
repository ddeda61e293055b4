import type { Command } from 'commander';
import { isCrd } from '../../src/kube/groups.js';
import { dig } from '../../src/util/json.js';
import { forceOption } from '../apply-options.js';
import { withClient } from '../cluster-options.js';
import { warn } from '../common.js';
import { guardsIn } from '../guards.js';
import {
  adoptOption,
  applyObjects,
  crdsIn,
  projectObjects,
  withInstallationFlags,
  type InstallationFlags,
} from '../installation.js';
import { applicable } from '../ownership.js';

export function define(command: Command): void {
  withInstallationFlags(command)
    .addOption(forceOption())
    .addOption(adoptOption())
    .addHelpText('after', '\nExample:\n  opkit install --context kind-dev')
    .action((flags: InstallationFlags) =>
      withClient(flags, async (client) => {
        const project = await projectObjects(flags);
        // The bindings tell if it is deployed in another namespace, whose webhooks would be pointed away from it.
        const bindings = project.filter(({ kind }) => kind === 'ClusterRoleBinding');
        const crds = (await applicable(client, [...crdsIn(project), ...bindings], flags, project)).filter(
          isCrd,
        );
        const objects = [...crds, ...(await guardsIn(client, project))];
        if (objects.length > 0) await applyObjects(client, objects, flags);
        for (const crd of crds) {
          if (dig(crd, 'spec', 'conversion', 'strategy') !== 'Webhook') continue;
          warn(`${crd.metadata.name} converts between versions only once the operator is deployed`);
        }
      }),
    );
}
