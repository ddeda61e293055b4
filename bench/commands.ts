// The measures that time a whole command: synth and apply.
import { mkdtemp, readdir, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { ConfigMap, Deployment, Namespace, Service } from 'cdk8s-operator-kit/client';
import { stringify } from 'yaml';
import { readConfig } from '../cli/cdk8s-config.js';
import { packageRoot as cwd } from '../cli/package.js';
import { runTool, type ToolOptions } from '../cli/run-tool.js';
import type { CommandLine } from './contenders.js';
import type { Options } from './options.js';
import type { Recorder } from './results.js';
import { Site } from './site.js';
import { childrenOf } from './workload.js';

async function seconds(command: CommandLine, env: ToolOptions['env']): Promise<number> {
  const start = performance.now();
  await runTool(command.join(' '), command, { cwd, env });
  return (performance.now() - start) / 1000;
}

/** `items` starting from the one at `turn`, so that nobody is always first. */
export function rotated<T>(items: readonly T[], turn: number): T[] {
  return items.map((_, index) => items[(index + turn) % items.length] as T);
}

export async function measureSynth(
  { measure, repeats, stacks, quick }: Options,
  record: Recorder,
): Promise<void> {
  const { app = '' } = readConfig(cwd);
  // Not this project's launcher, which loads libraries that an empty app has no use for.
  const plain = (file: string): string => `node --import tsx/esm bench/synth/${file}`;
  const cases = [
    { contender: 'project', size: 0, app },
    { contender: 'empty', size: 0, app: plain('empty.ts') },
    ...[0, ...stacks].map((size) => ({ contender: 'stacks', size, app: plain('stacks.ts') })),
  ].filter(({ contender }) => measure.includes(contender === 'stacks' ? 'stacks' : 'synth'));
  const output = await mkdtemp(join(tmpdir(), 'opkit-bench-'));
  try {
    // Turn 0 only fills the caches of the file system and of the launcher.
    for (let turn = quick ? 1 : 0; turn <= repeats; turn++) {
      for (const { contender, size, app } of rotated(turn === 0 ? cases.slice(0, 3) : cases, turn)) {
        const time = await seconds(['npx', 'cdk8s', 'synth', '--app', app, '--output', output], {
          CDK8S_CHECK_UPGRADE: 'false',
          BENCH_STACKS: String(size),
        });
        if ((await readdir(output)).length === 0) throw new Error(`${app} wrote nothing`);
        if (turn > 0) record(contender, size, { [contender === 'stacks' ? 'stacks' : 'synth']: time });
      }
    }
  } finally {
    await rm(output, { recursive: true, force: true });
  }
}

const kinds = [ConfigMap, Service, Deployment];

function manifests(count: number): string {
  const objects = Array.from({ length: count }, (_, index) => {
    const name = `app-${Math.floor(index / kinds.length)}`;
    const { configMap, service, deployment } = childrenOf({
      metadata: { name },
      spec: { image: 'example.com/app:0', replicas: 1, message: name },
    });
    const { apiVersion, kind } = kinds[index % kinds.length] ?? ConfigMap;
    return { apiVersion, kind, ...[configMap, service, deployment][index % kinds.length] };
  });
  return objects.map((object) => stringify(object, { aliasDuplicateObjects: false })).join('---\n');
}

/** Each apply creates its objects in a new namespace, and is then repeated with nothing to change. */
export async function measureApply({ repeats, objects, quick }: Options, record: Recorder): Promise<void> {
  await runTool('Compiling the package', ['npm', 'run', 'build', 'lib'], { cwd });
  await Site.with(async ({ plane, client }) => {
    const folder = dirname(plane.kubeconfig);
    const file = join(folder, 'objects.yaml');
    await writeFile(file, manifests(objects));
    const env = { KUBECONFIG: plane.kubeconfig, KUBECACHEDIR: join(folder, 'cache'), KUBERC: 'off' };
    const tools: [string, CommandLine][] = [
      ['opkit', [process.execPath, 'lib/cli/main.js', 'apply']],
      ['kubectl', [plane.binaries.kubectl, 'apply', '--server-side']],
    ];
    // Turn 0 only warms the server, and fills kubectl's discovery cache.
    for (let turn = quick ? 1 : 0; turn <= repeats; turn++) {
      for (const [name, tool] of rotated(tools, turn)) {
        const namespace = `${name}-${turn}`;
        await client.resource(Namespace).create({ metadata: { name: namespace } });
        const command: CommandLine = [...tool, '-f', file, '-n', namespace];
        const apply = await seconds(command, env);
        const found = (
          await Promise.all(kinds.map((kind) => client.resource(kind, namespace).list()))
        ).flat();
        if (found.length !== objects) throw new Error(`${name} made ${found.length} objects of ${objects}`);
        if (turn > 0) record(name, objects, { apply, reapply: await seconds(command, env) });
      }
    }
  });
}
