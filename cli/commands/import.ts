import type { Command } from 'commander';
import { repeated } from '../common.js';
import { findProject } from '../project.js';

export function define(command: Command): void {
  command
    .argument('[source...]', 'files, folders or URLs that hold CRDs; - for standard input')
    .option('--kind <Kind>', 'take only this kind; can be repeated', repeated)
    .option('--ship', 'make them kinds of your own, which OperatorChart installs')
    .addHelpText(
      'after',
      `
With no source, it writes imports/ again from the CRDs that are kept in imports/crds/ and imports/shipped/.

Examples:
  opkit import cert-manager.crds.yaml --kind Certificate
  opkit import --ship ../go-operator/config/crd/bases
  kubectl get crd certificates.cert-manager.io -o yaml | opkit import -`,
    )
    .action(async (sources: string[], { kind = [], ship }: { kind?: string[]; ship?: boolean }) => {
      const root = findProject();
      await (await import('../import/import.js')).importInto(root, sources, kind, ship);
    });
}
