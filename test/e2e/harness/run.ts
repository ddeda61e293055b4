// `npm run test:e2e`: picks the cluster, then runs vitest against it.
import { spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Command, Option } from 'commander';
import { messageOf } from '../../../src/util/errors.js';
import { output, root } from './programs.js';
import { obstacle, onSealedNode } from './sealed-node.js';

const program = new Command('npm run test:e2e --')
  .argument('[vitest...]', 'filters and flags for vitest')
  .option('--context <name>', "the kubeconfig's context to test on (default: start a sealed node)")
  .option('--image <name>', "where to push the operator's image, for a cluster other than kind")
  .addOption(new Option('--keep', 'leave the sealed node up, and use it again').conflicts('context'))
  .option('--skip-if-unable', 'succeed, with the reason, if this machine cannot host the sealed node')
  .allowUnknownOption()
  .parse();
const { context, image, keep = false, skipIfUnable } = program.opts();
const vitest = [
  `${root}node_modules/vitest/vitest.mjs`,
  'run',
  `--config=${root}test/e2e/vitest.config.ts`,
  ...program.args,
];

async function onContext(): Promise<number> {
  // kubectl takes an empty name for the current context.
  if (!context) throw new Error('--context is empty; name one');
  const kind = /^kind-(.+)/.exec(context)?.[1];
  if (!image && !kind)
    throw new Error(`${context} is not a kind cluster; pass --image with a name that it can pull`);
  // The tests get a kubeconfig with this context alone, so none of them can reach another.
  const only = await output('kubectl', ['config', 'view', '--minify', '--flatten', `--context=${context}`]);
  const folder = mkdtempSync(join(tmpdir(), 'opkit-e2e-'));
  const file = join(folder, 'kubeconfig');
  // Ctrl-C ends vitest, and then the credentials are removed.
  process.on('SIGINT', () => undefined);
  try {
    writeFileSync(file, only, { mode: 0o600 });
    const env = {
      ...process.env,
      KUBECONFIG: file,
      NODE_STATE: undefined,
      OPKIT_E2E_KUBECONFIG: file,
      OPKIT_E2E_IMAGE: image,
      OPKIT_E2E_KIND: kind,
    };
    return spawnSync(process.execPath, vitest, { env, stdio: 'inherit' }).status ?? 1;
  } finally {
    rmSync(folder, { recursive: true });
  }
}

async function main(): Promise<number> {
  if (context !== undefined) return onContext();
  if (image) throw new Error('--image needs --context; the sealed node has a registry of its own');
  const reason = obstacle();
  if (!reason) return onSealedNode([process.execPath, ...vitest], keep);
  const problem = `This machine cannot host the sealed node: ${reason}`;
  if (!skipIfUnable) throw new Error(`${problem}. Name a cluster with --context, such as kind-kind.`);
  console.warn(`Skipped the end-to-end tests. ${problem}.`);
  return 0;
}

process.exitCode = await main().catch((error) => program.error(messageOf(error)));
