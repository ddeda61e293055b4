// Builds each contender as it would be shipped.
import { join } from 'node:path';
import { build } from 'esbuild';
import { bundle } from '../cli/bundle.js';
import { heapFlags } from '../cli/heap.js';
import { packageRoot } from '../cli/package.js';
import { runTool } from '../cli/run-tool.js';

export type CommandLine = readonly [string, ...string[]];

interface Settings {
  readonly workers: number;
  readonly node?: string;
}

// The chart's default, in MiB.
const memoryLimit = 512;

const here = join(packageRoot, 'bench');
const out = join(packageRoot, 'node_modules/.cache/opkit-bench');

async function go(mode: string, { workers }: Settings): Promise<CommandLine> {
  const program = join(out, 'go-operator');
  await runTool('Building bench/go', ['go', 'build', '-o', program, '.'], {
    cwd: join(here, 'go'),
    env: { CGO_ENABLED: '0' },
  });
  return [program, `--mode=${mode}`, `--concurrency=${workers}`];
}

/** Each gives the command that starts it. */
export const contenders = {
  async kit({ workers, node = process.execPath }: Settings): Promise<CommandLine> {
    const [program = ''] = await bundle(join(here, 'kit'), join(out, 'kit'));
    return [
      node,
      ...heapFlags(memoryLimit),
      program,
      `--concurrency=${workers}`,
      '--health-probe-bind-address=0',
    ];
  },
  'go-update': (settings: Settings) => go('update', settings),
  'go-apply': (settings: Settings) => go('apply', settings),
  async kopf(): Promise<CommandLine> {
    const python = join(out, 'python/bin/python');
    await runTool('Making a Python environment', ['python3', '-m', 'venv', join(out, 'python')]);
    await runTool('Installing kopf', [
      python,
      '-m',
      'pip',
      'install',
      '--quiet',
      '-r',
      join(here, 'kopf/requirements.txt'),
    ]);
    return [
      python,
      '-B',
      '-m',
      'kopf',
      'run',
      '--standalone',
      '--all-namespaces',
      join(here, 'kopf/handlers.py'),
    ];
  },
  async floor(): Promise<CommandLine> {
    const outfile = join(out, 'floor.mjs');
    await build({
      entryPoints: [join(here, 'floor.ts')],
      outfile,
      bundle: true,
      packages: 'external',
      platform: 'node',
      format: 'esm',
    });
    return [process.execPath, outfile];
  },
};

export type Contender = keyof typeof contenders;
