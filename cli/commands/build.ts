import { relative } from 'node:path';
import type { Command } from 'commander';
import { findProject } from '../project.js';

export function define(command: Command): void {
  command
    .addHelpText('after', '\nExample:\n  opkit build && node build/manager.js --help')
    .action(async () => {
      const root = findProject();
      const { bundle } = await import('../bundle.js');
      for (const file of await bundle(root)) console.log(relative(process.cwd(), file));
      await (await import('../image/files.js')).stageFiles(root);
    });
}
