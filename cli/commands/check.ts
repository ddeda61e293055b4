import { existsSync } from 'node:fs';
import type { Command } from 'commander';
import { findCommit, readCluster, readCommit, readObjects } from '../../src/check/baseline.js';
import { compareManifests } from '../../src/check/compare.js';
import { lineOf, type Finding } from '../../src/check/finding.js';
import type { KubeObject } from '../../src/kube/kind.js';
import { withClient, withClusterOptions, type ClusterOptions } from '../cluster-options.js';
import { repeated } from '../common.js';

interface Options extends ClusterOptions {
  readonly against: string;
  readonly recursive?: boolean;
  readonly accept?: string[];
  readonly json?: boolean;
}

type Result = Omit<Finding, 'level'> & { readonly level: keyof typeof HEADINGS };

const HEADINGS = {
  breaking: 'Breaking changes',
  accepted: 'Accepted breaking changes',
  warning: 'Warnings',
  right: 'New RBAC rights',
};

async function baseline(path: string, objects: KubeObject[], options: Options): Promise<KubeObject[]> {
  const { against, recursive = false } = options;
  if (against === 'cluster') return withClient(options, (client) => readCluster(client, objects));
  const found = await findCommit(against, path);
  if (!existsSync(against)) {
    if ('commit' in found) return readCommit(found.commit, path, recursive);
    throw new Error(`--against ${against} is not a folder, a file or "cluster", and ${found.problem}`);
  }
  if ('commit' in found) {
    throw new Error(`--against ${against} is both a path and a Git ref; write ./${against} or ${against}~0`);
  }
  return readSome(against, recursive);
}

/** An empty folder is more likely a slip than a release with nothing in it. */
async function readSome(path: string, recursive: boolean): Promise<KubeObject[]> {
  const objects = existsSync(path) ? await readObjects(path, recursive) : [];
  if (objects.length === 0)
    throw new Error(`${path} holds no manifests; run "cdk8s synth", or name another folder`);
  return objects;
}

function print(results: Result[], against: string): void {
  for (const [level, heading] of Object.entries(HEADINGS)) {
    const lines = results.filter((result) => result.level === level).map((result) => `  ${lineOf(result)}\n`);
    if (lines.length > 0) console.log(`${heading}:\n${lines.join('')}`);
  }
  const count = results.filter(({ level }) => level === 'breaking').length;
  console.log(`${count || 'No'} breaking change${count === 1 ? '' : 's'} against ${against}.`);
}

async function check(path: string, options: Options): Promise<void> {
  // Until the comparison is done, a failure must not look like a breaking change.
  process.exitCode = 2;
  const { against, accept = [] } = options;
  if (accept.some((text) => !text.trim()))
    throw new Error('--accept is empty; give it part of the line to accept');
  const after = await readSome(path, options.recursive ?? false);
  const before = await baseline(path, after, options);
  if (before.length === 0) console.error(`${against} has nothing of ${path}, so all of it is new.`);

  const results = compareManifests(before, after, against === 'cluster').map((finding): Result => {
    const isAccepted = finding.level === 'breaking' && accept.some((text) => lineOf(finding).includes(text));
    return isAccepted ? { ...finding, level: 'accepted' } : finding;
  });
  if (options.json) console.log(JSON.stringify(results, undefined, 2));
  else print(results, against);
  process.exitCode = results.some(({ level }) => level === 'breaking') ? 1 : 0;
}

export function define(command: Command): void {
  command
    .argument('[path]', 'the new manifests: a folder or a file', 'dist')
    .requiredOption('--against <baseline>', 'what users have now: a Git ref, a folder or file, or "cluster"')
    .option('-R, --recursive', 'read the folders within a folder too')
    .option(
      '--accept <text>',
      'do not fail on a change whose line holds this text; can be repeated',
      repeated,
    )
    .option('--json', 'print the findings as JSON');
  withClusterOptions(command)
    .addHelpText(
      'after',
      `
Exits 0 if nothing would break, 1 if something would, and 2 if it cannot tell.

Examples:
  opkit check --against v1.2.0
  opkit check --against cluster --context production`,
    )
    .exitOverride(({ exitCode }) => process.exit(exitCode && 2))
    .action(check);
}
