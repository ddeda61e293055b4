import { Option, type Command } from 'commander';
import { stringify } from '../../src/util/exact-json.js';
import { repeated, warn } from '../common.js';
import { namespaceName } from '../preview/namespace.js';
import { findProject, loadOperator } from '../project.js';

interface Flags {
  readonly filename: string[];
  readonly recursive?: boolean;
  readonly namespace: string;
  readonly output: 'yaml' | 'json';
  readonly showSecrets: boolean;
  readonly act: boolean;
}

export function define(command: Command): void {
  command
    .argument('[flags...]', "after --, the flags of the operator's settings (default: as in main.ts)")
    .requiredOption(
      '-f, --filename <source>',
      'a file, folder or URL, or - for standard input; may be repeated',
      repeated,
    )
    .option('-R, --recursive', 'read the folders within a folder too')
    .option('-n, --namespace <name>', 'the namespace of objects that name none', namespaceName, 'default')
    .addOption(new Option('-o, --output <format>', 'how to print').choices(['yaml', 'json']).default('yaml'))
    .option('--show-secrets', "print a Secret's values instead of ***", false)
    .option('--act', 'open the connections and run "reconcile" too, which can change outside systems', false)
    .addHelpText(
      'after',
      `
The input is all that the controllers can read, so add any object that a resource refers to.

Example:
  opkit render -f cr.yaml`,
    )
    .action(async (args: string[], { filename, recursive, namespace, output, showSecrets, act }: Flags) => {
      const [{ readManifests }, { renderChildren }, { writeYaml }, { previewFlags }] = await Promise.all([
        import('../../src/manifests/read.js'),
        import('../preview/render.js'),
        import('../../src/util/yaml/write.js'),
        import('../preview/settings.js'),
      ]);
      const root = findProject();
      const operator = await loadOperator(root);
      const flags = await previewFlags(root, operator, args);
      const entries = await readManifests(filename, { recursive, onWarning: warn });
      const items = await renderChildren(operator, entries, { namespace, showSecrets, act, flags, warn });
      process.stdout.write(
        output === 'json'
          ? `${stringify({ apiVersion: 'v1', kind: 'List', items }, { indent: 2 })}\n`
          : items.map((item) => writeYaml(item)).join('---\n'),
      );
    });
}
