import { spawnSync } from 'node:child_process';
import type { Command } from 'commander';
import { readConfig } from '../cdk8s-config.js';
import { cdk8sScript } from '../package.js';
import { findProject, withoutStack } from '../project.js';

function cdk8sSynth(root: string): void {
  // cdk8s reads the file with no limits, and names no line when it is wrong.
  readConfig(root);
  const { status, stderr, error } = spawnSync(
    process.execPath,
    [cdk8sScript(), 'synth', '--no-check-upgrade'],
    {
      cwd: root,
      stdio: ['ignore', 'inherit', 'pipe'],
      encoding: 'utf8',
      maxBuffer: Infinity,
    },
  );
  if (error) throw error;
  if (status === 0) return void process.stderr.write(stderr);
  const report = `synth failed: ${stderr.trim()}`;
  throw new Error(process.env.OPKIT_DEBUG ? report : withoutStack(report, root));
}

export function define(command: Command): void {
  command
    .option('--helm', 'also write a Helm chart, to helm/NAME')
    .option('--olm', 'also write an OLM bundle, to olm/NAME')
    .addHelpText(
      'after',
      '\nOPKIT_IMAGE and OPKIT_NAMESPACE override what main.ts says.\n\nExample:\n  opkit synth --helm',
    )
    .action(async ({ helm, olm }: { helm?: boolean; olm?: boolean }) => {
      const root = findProject();
      cdk8sSynth(root);
      if (!helm && !olm) return;
      const { readSynthesized } = await import('../packaging/project.js');
      const { writePackage } = await import('../packaging/folder.js');
      const project = await readSynthesized(root);
      const packages = [
        ...(helm ? [(await import('../helm/chart.js')).helmChart(project)] : []),
        ...(olm ? [(await import('../olm/bundle.js')).olmBundle(project)] : []),
      ];
      for (const each of packages) {
        await writePackage(root, each);
        console.log(`  - ${each.place}`);
      }
    });
}
