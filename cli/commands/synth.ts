import { spawnSync } from 'node:child_process';
import { resolve } from 'node:path';
import type { Command } from 'commander';
import { readConfig } from '../cdk8s-config.js';
import { repeated } from '../common.js';
import { cdk8sScript } from '../package.js';
import { findProject, withoutStack } from '../project.js';

interface Options {
  readonly helm?: boolean;
  readonly olm?: boolean;
  readonly replaces?: string[];
}

async function cdk8sSynth(root: string): Promise<void> {
  // cdk8s reads the file with no limits, and names no line when it is wrong.
  const { output = 'dist' } = readConfig(root);
  const { readObjects } = await import('../../src/check/baseline.js');
  // A synth that fails leaves the folder empty, and a merge may leave it unreadable. The chart then asks Git.
  const present = await readObjects(resolve(root, output), false).catch(() => []);
  const held = present.filter(({ kind }) => kind === 'Namespace').map(({ metadata }) => metadata.name);
  const { status, stderr, error } = spawnSync(
    process.execPath,
    [cdk8sScript(), 'synth', '--no-check-upgrade'],
    {
      cwd: root,
      env: { ...process.env, OPKIT_HELD_NAMESPACES: present.length > 0 ? held.join() : undefined },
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
    .option(
      '--replaces <version>',
      'with --olm, an earlier version in the catalog; can be repeated',
      repeated,
    )
    .addHelpText(
      'after',
      '\nOPKIT_IMAGE and OPKIT_NAMESPACE override what main.ts says.\n\nExample:\n  opkit synth --helm',
    )
    .action(async ({ helm, olm, replaces = [] }: Options) => {
      if (replaces.length > 0 && !olm) throw new Error('--replaces has no effect without --olm');
      const root = findProject();
      await cdk8sSynth(root);
      if (!helm && !olm) return;
      const { readSynthesized } = await import('../packaging/project.js');
      const { writePackage } = await import('../packaging/folder.js');
      const project = await readSynthesized(root);
      const { bundledVersions } = await import('../olm/channel.js');
      const packages = [
        ...(helm ? [(await import('../helm/chart.js')).helmChart(project)] : []),
        ...(olm
          ? [
              (await import('../olm/bundle.js')).olmBundle(project, [
                ...bundledVersions(root, project),
                ...replaces,
              ]),
            ]
          : []),
      ];
      for (const each of packages) {
        await writePackage(root, each);
        console.log(`  - ${each.place}`);
      }
    });
}
