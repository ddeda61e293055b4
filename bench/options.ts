import { Command, InvalidArgumentError, Option } from 'commander';
import { contenders, type Contender } from './contenders.js';

export const operatorMeasures = [
  'converge',
  'steady',
  'idle',
  'life',
  'restart',
  'failover',
  'backlog',
] as const;
export const growthMeasures = ['namespaces', 'readers'] as const;
const measures = [...operatorMeasures, ...growthMeasures, 'synth', 'stacks', 'apply'] as const;

export interface Options {
  readonly measure: readonly (typeof measures)[number][];
  readonly contender: readonly Contender[];
  readonly size: readonly number[];
  readonly repeats: number;
  readonly workers: number;
  readonly kopfMax: number;
  readonly timeout: number;
  readonly stacks: readonly number[];
  readonly objects: number;
  readonly node?: string;
  readonly quick?: boolean;
}

interface Output {
  readonly json?: boolean;
  readonly save?: string;
  readonly into?: string;
  readonly from?: readonly string[];
}

const quick: Partial<Options> = { size: [20], repeats: 1, stacks: [2], objects: 30 };

function whole(text: string): number {
  if (/^[1-9]\d{0,4}$/.test(text.trim())) return Number(text);
  throw new InvalidArgumentError('Use a whole number from 1 to 99999.');
}

function wholes(text: string): number[] {
  return [...new Set(text.split(',').map(whole))].sort((a, b) => a - b);
}

function someOf(known: readonly string[]): (text: string) => string[] {
  return (text) => {
    const names = text.split(',').map((name) => name.trim());
    if (names.every((name) => known.includes(name))) return known.filter((name) => names.includes(name));
    throw new InvalidArgumentError(`Use some of ${known.join(', ')}.`);
  };
}

export function parseOptions(argv: readonly string[]): [Options, Output] {
  const names = Object.keys(contenders);
  const command = new Command('npm run bench --')
    .description('Measures the kit beside controller-runtime, kopf and a floor. See bench/README.md.')
    .option('--measure <names>', 'what to measure', someOf(measures), [...measures])
    .option('--contender <names>', 'whom to run', someOf(names), names)
    .option('--size <counts>', 'how many resources', wholes, [1000, 10_000])
    .option('--repeats <count>', 'runs of each', whole, 3)
    .option('--workers <count>', "each contender's concurrency", whole, 16)
    .option('--kopf-max <count>', 'leave kopf out of larger sizes', whole, 1000)
    .option('--timeout <seconds>', 'fail a run that waits this long for one step', whole, 600)
    .option('--stacks <counts>', 'how many MonitoringStacks to synthesize', wholes, [50, 500])
    .option('--objects <count>', 'how many objects to apply', whole, 500)
    .addOption(
      new Option('--node <program>', "the image's Node, on which the kit runs (default: this one)").env(
        'OPKIT_TEST_NODE_24',
      ),
    )
    .option('--quick', 'one tiny run of everything, to see that it works; its figures mean nothing')
    .option('--json', 'print the results as JSON')
    .option('--save <file>', 'keep that JSON in a file too, written after every run')
    .option('--from <files...>', 'measure nothing, and report together what --save or --json wrote')
    .option('--into <page>', 'also put the tables into this page, such as bench/results.md')
    .addHelpText('after', '\nLists take commas:\n  --measure converge --size 1000 --contender kit,go-update')
    .parse(argv, { from: 'user' });
  if (command.getOptionValue('quick')) {
    for (const [name, value] of Object.entries(quick)) {
      if (command.getOptionValueSource(name) === 'default') command.setOptionValue(name, value);
    }
  }
  const { json, save, from, into, ...options } = command.opts<Options & Output>();
  return [options, { json, save, from, into }];
}
