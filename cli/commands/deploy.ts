import type { Command } from 'commander';
import { allowPruneOption, forceOption, switchOption } from '../apply-options.js';
import { withClient } from '../cluster-options.js';
import { repeated } from '../common.js';
import { deploy, type DeployFlags } from '../deploy/deploy.js';
import { adoptOption, projectObjects, withInstallationFlags } from '../installation.js';

export function define(command: Command): void {
  withInstallationFlags(command.requiredOption('--image <name>', "the operator's image"))
    .addOption(forceOption())
    .addOption(adoptOption())
    .option(
      '--accept <text>',
      'go on despite a breaking change whose line holds this text; can be repeated',
      repeated,
    )
    .option('--skip-check', 'do not look for breaking changes')
    .addOption(switchOption('wait', 'wait until the operator is ready'))
    .addOption(switchOption('prune', 'delete what has left main.ts'))
    .addOption(allowPruneOption())
    .addHelpText('after', '\nExample:\n  opkit deploy --image registry.example.com/demo:1.0.0 --prune --wait')
    .action((flags: DeployFlags) =>
      withClient(flags, async (client) => deploy(client, await projectObjects(flags), flags)),
    );
}
