#!/usr/bin/env node
import { Command } from 'commander';
import { fail } from './common.js';
import { packageRoot, readPackageJson } from './package.js';

/** A file in `commands/`: it adds its options, its example and its action to the command made for it. */
interface CommandModule {
  readonly define: (command: Command) => void;
}

// Only the command that was asked for is loaded.
const commands: Record<string, readonly [summary: string, load: () => Promise<CommandModule>]> = {
  init: ['Start a project', () => import('./commands/init.js')],
  create: ['Add a kind or a webhook to the project', () => import('./commands/create.js')],
  import: ["Bring in another project's CRDs", () => import('./commands/import.js')],
  dev: ['Run the operator on a local control plane, and reload on save', () => import('./commands/dev.js')],
  render: ["Print a resource's children, with no cluster", () => import('./commands/render.js')],
  plan: ['Show what this build would change in a cluster', () => import('./commands/plan.js')],
  run: ['Run the operator from source, against a cluster', () => import('./commands/run.js')],
  build: ['Bundle the operator into build/', () => import('./commands/build.js')],
  image: ["Build the operator's image", () => import('./commands/image.js')],
  synth: [
    'Write the manifests to dist/, and if asked a Helm chart or an OLM bundle',
    () => import('./commands/synth.js'),
  ],
  docs: ['Write a reference page for each kind', () => import('./commands/docs.js')],
  install: [
    "Apply the project's CRDs, and the checks of writers' rights",
    () => import('./commands/install.js'),
  ],
  uninstall: ["Delete the project's CRDs from a cluster", () => import('./commands/uninstall.js')],
  deploy: ['Deploy the operator to a cluster', () => import('./commands/deploy.js')],
  undeploy: ['Delete the operator from a cluster', () => import('./commands/undeploy.js')],
  apply: ['Apply manifests to a cluster', () => import('./commands/apply.js')],
  diff: ['Show what an apply would change', () => import('./commands/diff.js')],
  delete: ['Delete the objects in manifests', () => import('./commands/delete.js')],
  sync: ['Keep a cluster in step with a Git repository', () => import('./commands/sync.js')],
  check: ['Report changes that would break users', () => import('./commands/check.js')],
  why: ['Explain why a resource is not ready', () => import('./commands/why.js')],
  migrate: ['Rewrite stored objects to the storage version', () => import('./commands/migrate.js')],
};

/** The commands that need no project. The others are run by the project's own copy of the package. */
const standalone = ['init', 'apply', 'diff', 'delete', 'sync', 'check', 'why', 'migrate'];

async function main([first = '', second = '']: string[]): Promise<void> {
  const asked = first === 'help' ? second : first;
  if (Object.hasOwn(commands, asked) && !standalone.includes(asked)) {
    if (await (await import('./project.js')).delegateToProject()) return;
  }
  const program = new Command('opkit')
    .description('Write a Kubernetes operator in TypeScript, as cdk8s charts')
    .version(readPackageJson(packageRoot).version ?? '')
    // Leaves --version to "create api".
    .enablePositionalOptions()
    .addHelpText('after', '\nExample:\n  opkit init website-operator --domain example.com');
  for (const [name, [summary, load]] of Object.entries(commands)) {
    const command = program.command(name).description(summary);
    if (name === asked) (await load()).define(command);
  }
  await program.parseAsync();
}

// A closed pipe, as with `head`, must not cut a command short or print a stack trace.
process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  if (error.code !== 'EPIPE') fail(error);
});

await main(process.argv.slice(2)).catch(fail);
