// The flags that apply, diff, delete and sync share.
import { InvalidArgumentError, Option, type Command } from 'commander';
import { protectedGroups, type ApplyOptions } from '../src/apply/options.js';
import type { RunOptions } from '../src/apply/run.js';
import { parseDuration } from '../src/kube/duration.js';
import { withClusterOptions, type ClusterOptions } from './cluster-options.js';
import { repeated } from './common.js';

export interface InputFlags extends ClusterOptions {
  readonly filename: string[];
  readonly recursive?: boolean;
  readonly namespace?: string;
}

export interface RunFlags {
  readonly dryRun?: 'server' | 'none';
  readonly wait?: boolean;
  readonly timeout?: number;
  readonly output?: 'json';
}

export interface WriteFlags extends Pick<
  ApplyOptions,
  'serverSide' | 'fieldManager' | 'forceConflicts' | 'prune' | 'allowPrune'
> {
  readonly applyset?: string;
}

/** kubectl's kind of switch: `--name`, `--name=true` or `--name=false`. */
export function switchOption(name: string, description: string): Option {
  return new Option(`--${name} [true|false]`, description).argParser((text) => {
    if (text !== 'true' && text !== 'false') throw new InvalidArgumentError('Use true or false.');
    return text === 'true';
  });
}

export function forceOption(): Option {
  return switchOption('force-conflicts', 'take over fields that others own');
}

/** Milliseconds, from such as `90s` or `1h30m`. */
export function duration(text: string): number {
  try {
    return parseDuration(text);
  } catch {
    throw new InvalidArgumentError('Use a duration such as 90s or 5m.');
  }
}

/** An unset shell variable must not mean the context's namespace. */
export function notEmpty(text: string): string {
  if (text === '') throw new InvalidArgumentError('It is empty.');
  return text;
}

export function withInputFlags(command: Command): Command {
  return withClusterOptions(command)
    .requiredOption(
      '-f, --filename <source>',
      'a file, folder or URL, or - for standard input; may be repeated',
      repeated,
    )
    .option('-R, --recursive', 'read the folders within a folder too')
    .option('-n, --namespace <name>', 'the namespace of the objects', notEmpty);
}

export function withRunFlags(command: Command): Command {
  return command
    .addOption(
      new Option('--dry-run <mode>', 'have the server check, and store nothing').choices(['server', 'none']),
    )
    .option('--timeout <duration>', 'how long to wait in all; 0 is for ever (default: 5m)', duration)
    .addOption(new Option('-o, --output <format>', 'print the results in this format').choices(['json']));
}

export function withWriteFlags(command: Command, fieldManager?: string): Command {
  return command
    .addOption(switchOption('server-side', "false is kubectl's classic apply (default: true)"))
    .option(
      '--field-manager <name>',
      `the owner of the fields written${fieldManager ? '' : ' (default: opkit)'}`,
      fieldManager,
    )
    .addOption(forceOption())
    .option('--applyset <name>', 'record what is applied in this Secret, or in configmap/NAME')
    .addOption(switchOption('prune', 'delete what the ApplySet holds and the input does not'))
    .addOption(allowPruneOption());
}

export function allowPruneOption(): Option {
  return new Option(
    '--allow-prune <list>',
    `let pruning delete some of: ${protectedGroups.join(', ')}`,
  ).argParser((text, earlier: string[] = []) =>
    [...earlier, ...text.split(',')].map((name) => {
      if (!(protectedGroups as readonly string[]).includes(name)) {
        throw new InvalidArgumentError(`Use some of ${protectedGroups.join(', ')}.`);
      }
      return name;
    }),
  );
}

export function runOptions(flags: Partial<InputFlags> & RunFlags): RunOptions {
  const { recursive, namespace, dryRun, timeout } = flags;
  return {
    recursive,
    namespace,
    enforceNamespace: !!namespace,
    dryRun: dryRun === 'server',
    timeoutMs: timeout === 0 ? Infinity : timeout,
  };
}

export function writeOptions(flags: WriteFlags): ApplyOptions {
  const { serverSide, fieldManager, forceConflicts, prune, allowPrune, applyset } = flags;
  return { serverSide, fieldManager, forceConflicts, prune, allowPrune, applySet: applyset };
}
