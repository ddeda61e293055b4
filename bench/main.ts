// `npm run bench`. bench/README.md gives the method.
import { writeFileSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { availableParallelism, cpus, loadavg, totalmem } from 'node:os';
import { findBinaries } from 'cdk8s-operator-kit/testing';
import { runTool } from '../cli/run-tool.js';
import { messageOf } from '../src/util/errors.js';
import { measureApply, measureSynth, rotated } from './commands.js';
import { contenders, type CommandLine, type Contender } from './contenders.js';
import { measureNamespaces, measureReaders } from './growth.js';
import { runOperator } from './operator-run.js';
import { growthMeasures, operatorMeasures, parseOptions, type Options } from './options.js';
import { report, withReport } from './report.js';
import { addRun, joined, short, type Recorder, type Results } from './results.js';
import { judgeTargets } from './targets.js';

async function describeMachine(options: Options): Promise<Results['machine']> {
  const version = async (command: CommandLine): Promise<string> =>
    /\d+\.\d+(\.\d+)?/.exec(await runTool(command[0], command))?.[0] ?? '';
  const pinned = async (file: string, pattern: RegExp): Promise<string> =>
    pattern.exec(await readFile(new URL(file, import.meta.url), 'utf8'))?.[1] ?? '';
  const machine: Record<string, string> = {
    Machine: `${availableParallelism()} cores of ${cpus()[0]?.model}, ${Math.round(totalmem() / 2 ** 30)} GiB`,
    'Load at the start': short(loadavg()[0] ?? 0),
    'Node, for commands': process.versions.node,
  };
  if (options.measure.every((name) => name === 'synth' || name === 'stacks')) return machine;
  if (options.contender.includes('kit'))
    machine['Node, for the kit'] = await version([options.node ?? process.execPath, '--version']);
  const { apiServer, etcd } = await findBinaries();
  machine.Kubernetes = `${await version([apiServer, '--version'])}, on etcd ${await version([etcd, '--version'])}`;
  if (options.contender.some((name) => name.startsWith('go-'))) {
    machine.Go = `${await version(['go', 'version'])}, with controller-runtime ${await pinned('go/go.mod', /controller-runtime v(\S+)/)}`;
  }
  if (options.contender.includes('kopf')) {
    machine.Python = `${await version(['python3', '--version'])}, with kopf ${await pinned('kopf/requirements.txt', /kopf==(\S+)/)}`;
  }
  return machine;
}

const asJson = (results: Results): string =>
  `${JSON.stringify({ ...results, targets: judgeTargets(results.rows) }, undefined, 2)}\n`;

async function measure(given: Options, save: string | undefined): Promise<Results> {
  const isCompared = operatorMeasures.some((name) => given.measure.includes(name));
  const growth = growthMeasures.filter((name) => given.measure.includes(name));
  const contender = given.contender.filter((name) => isCompared || (name === 'kit' && growth.length > 0));
  const options = { ...given, contender };
  if (contender.length > 0 && process.platform !== 'linux')
    throw new Error('memory and processor time are read from /proc, so it needs Linux');
  const commands = new Map<Contender, CommandLine>();
  for (const name of options.contender) {
    console.error(`Building ${name}`);
    commands.set(name, await contenders[name](options));
  }

  const results: Results = { machine: await describeMachine(options), options, rows: [], failures: [] };
  const keep = (): void => void (save && writeFileSync(save, asJson(results)));
  keep();
  const record: Recorder = (contender, size, values) => {
    addRun(results.rows, contender, size, values);
    console.error(
      `${contender} ${size || ''}: ${Object.entries(values)
        .map(([name, value]) => `${name} ${short(value)}`)
        .join(', ')}`,
    );
    keep();
  };
  // One run that fails must not cost the others their figures.
  const attempt = (what: string, work: Promise<void>): Promise<unknown> =>
    work.catch((error) => {
      console.error(`${what}: ${messageOf(error)}`);
      results.failures.push(`${what}: ${messageOf(error)}`);
      keep();
    });

  const operators = async (): Promise<void> => {
    for (const size of options.size) {
      const running = [...commands].filter(([name]) => name !== 'kopf' || size <= options.kopfMax);
      for (let turn = 0; turn < options.repeats; turn++) {
        for (const [name, command] of isCompared ? rotated(running, turn) : []) {
          const run = runOperator(name, command, size, options, (values) => record(name, size, values));
          await attempt(`${name} at ${size}`, run);
        }
        const kit = commands.get('kit');
        for (const name of growth) {
          if (!kit) break;
          const run = { namespaces: measureNamespaces, readers: measureReaders }[name](kit, size, options);
          await attempt(
            `${name} at ${size}`,
            run.then((values) => record('kit', size, values)),
          );
        }
      }
    }
  };
  const others = async (): Promise<void> => {
    await attempt('synth', measureSynth(options, record));
    if (options.measure.includes('apply')) await attempt('apply', measureApply(options, record));
  };
  // A quick run's figures mean nothing, so its parts may get in each other's way.
  await (options.quick ? Promise.all([operators(), others()]) : operators().then(others));
  return results;
}

async function readResults(file: string): Promise<Results> {
  const results = JSON.parse(await readFile(file, 'utf8')) as Results;
  if (Array.isArray(results.rows)) return results;
  throw new Error(`${file} was not written by --save or --json`);
}

// A plain exit, since the contender is ended on the way out.
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => process.exit(130));

try {
  const [options, output] = parseOptions(process.argv.slice(2));
  const results = output.from
    ? joined(await Promise.all(output.from.map(readResults)))
    : await measure(options, output.save);
  process.stdout.write(output.json ? asJson(results) : `${report(results)}\n`);
  if (output.into)
    writeFileSync(output.into, withReport(await readFile(output.into, 'utf8'), report(results)));
  // A missed target is a figure, and only a run that broke is a failure.
  if (results.failures.length > 0) process.exitCode = 1;
} catch (error) {
  console.error(`Cannot run the benchmark: ${messageOf(error)}`);
  process.exitCode = 1;
}
