import { Option, type Command } from 'commander';
import { loadConfig } from '../../src/client/config.js';
import type { Controller } from '../../src/controller/define.js';
import { withClusterOptions, type ClusterOptions } from '../cluster-options.js';
import { warn } from '../common.js';
import { namespaceName } from '../preview/namespace.js';
import { findProject, loadOperator } from '../project.js';

interface Flags extends ClusterOptions {
  readonly namespace?: string[];
  readonly selector?: string;
  readonly controllers?: string;
  readonly act: boolean;
  readonly output?: 'json';
}

export function define(command: Command): void {
  withClusterOptions(command)
    .argument('[flags...]', "after --, the flags of the operator's settings (default: as in main.ts)")
    .option(
      '-n, --namespace <name>',
      'only the resources in this namespace; may be repeated (default: all)',
      (name, earlier: string[] = []) => [...new Set([...earlier, namespaceName(name)])],
    )
    .option('-l, --selector <labels>', 'only the resources with these labels')
    .option('--controllers <names>', 'only these, separated by commas (default: all)')
    .option('--act', 'open the connections and run "reconcile" too, which can change outside systems', false)
    .addOption(new Option('-o, --output <format>', 'print the plan in this format').choices(['json']))
    .addHelpText(
      'after',
      `
It stores nothing: each write is a dry run on the server, which needs the right to make that write.
Exit code: 0 for no changes, 1 for some, 2 for a failure.

Example:
  opkit plan --context production -n team-a`,
    )
    // A mistyped flag must not look like a change.
    .exitOverride(({ exitCode }) => process.exit(exitCode && 2))
    .action(async (args: string[], flags: Flags) => {
      process.exitCode = 2;
      const config = loadConfig(flags);
      const root = findProject();
      const operator = await loadOperator(root);
      const { previewFlags } = await import('../preview/settings.js');
      const { plan } = await import('../preview/plan.js');
      const { isAffected, printPlan } = await import('../preview/print-plan.js');
      const controllers = chosen(operator.controllers, flags);
      console.error(`Planning for ${config.name} (${config.server.origin})`);
      const scope = { namespaces: flags.namespace, selector: flags.selector || undefined };
      const resources = await plan({
        config,
        operatorName: operator.name,
        controllers,
        allControllers: operator.controllers,
        ...scope,
        act: flags.act,
        flags: await previewFlags(root, operator, args),
        warn,
      });
      if (flags.output) console.log(JSON.stringify({ resources }, null, 2));
      else printPlan(resources);
      if (resources.every(({ error }) => error === undefined))
        process.exitCode = resources.some(isAffected) ? 1 : 0;
    });
}

function chosen(all: readonly Controller[], { controllers: names, act }: Flags): Controller[] {
  // What `reconcile` does outside the cluster cannot be made a dry run.
  return (names === undefined ? all : named(all, names)).filter(({ name, definition }) => {
    if (act || definition.render || definition.preview) return true;
    warn(
      `Controller ${name} has only "reconcile", and is left out; give it "preview: true", or add --act to run its code`,
    );
    return false;
  });
}

function named(all: readonly Controller[], names: string): Controller[] {
  return [...new Set(names.split(',').map((name) => name.trim()))].map((name) => {
    const found = all.find((controller) => controller.name === name);
    if (found) return found;
    throw new Error(
      `There is no controller "${name}"; use any of ${all.map((each) => each.name).join(', ')}`,
    );
  });
}
