import { Option, type Command } from 'commander';
import { repeated } from '../common.js';
import type { ImageOptions } from '../image/image.js';
import { findProject } from '../project.js';

export function define(command: Command): void {
  command
    .requiredOption('--tag <image>', 'the name and tag to give it')
    .option('--push', 'push it to the registry in its name')
    .option('--base <image>', "an image with node on its PATH (default: the Dockerfile's)")
    .option(
      '--platform <list>',
      "such as linux/arm64 (default: linux/amd64,linux/arm64 with --push, else this machine's processor)",
      (text, earlier?: string) => (earlier ? `${earlier},${text}` : text),
    )
    .option('--helm <file>', "a helm to put in the image, for cdk8s's Helm; one for each platform", repeated)
    .addOption(
      new Option('--builder <name>', 'what builds it; by default docker if an engine runs').choices([
        'docker',
        'crane',
      ]),
    )
    .addHelpText(
      'after',
      `
Without --push, Docker keeps the image and crane writes it to build/image.tar.

Example:
  opkit image --tag registry.example.com/website-operator:0.1.0 --push`,
    )
    .action(async (options: ImageOptions) => {
      const root = findProject();
      await (await import('../image/image.js')).buildImage(root, options);
    });
}
