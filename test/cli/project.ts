import { execFile } from 'node:child_process';
import { cpSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Testing, type App } from 'cdk8s';
import { afterAll, vi } from 'vitest';
import { standIns, type Synthesized } from '../../cli/packaging/project.js';
import type { Operator } from '../../src/controller/operator.js';
import { root } from '../support/operator.js';

export interface Ran {
  code: unknown;
  stdout: string;
  stderr: string;
}

export function run(file: string, args: string[], cwd: string, env: object = {}): Promise<Ran> {
  const options = { cwd, env: { ...process.env, ...env }, maxBuffer: Infinity };
  return new Promise((resolve) =>
    execFile(file, args, options, (error, stdout, stderr) =>
      resolve({ code: error?.code ?? 0, stdout, stderr }),
    ),
  );
}

/** A folder that is removed after the file's tests. */
export function scratch(): string {
  const folder = mkdtempSync(join(tmpdir(), 'opkit-test-'));
  afterAll(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

/** Fills `folder` with this project's sources, so that a synth there leaves the real dist/ to other tests. */
export function copyProject(folder: string) {
  mkdirSync(folder, { recursive: true });
  const sources = ['cli', 'constructs', 'imports', 'operators', 'src'];
  for (const name of [...sources, 'main.ts', 'cdk8s.yaml', 'package.json', 'tsconfig.json'])
    cpSync(join(root, name), join(folder, name), { recursive: true });
  symlinkSync(join(root, 'node_modules'), join(folder, 'node_modules'));
  return (args: string[] = [], env?: object) =>
    run('npm', ['run', '--silent', 'synth', '--', ...args], folder, env);
}

/** What a Helm chart or an OLM bundle is made from, for the app that `fill` makes in this process. */
export function synthesized(operator: Operator, fill: (app: App) => unknown): Synthesized {
  const entries = () => {
    const app = Testing.app();
    fill(app);
    return app.charts.flatMap((chart) =>
      JSON.parse(JSON.stringify(chart.toJson())).map((object: any) => ({ object, file: chart.node.id })),
    );
  };
  const objects = entries().map(({ object }) => object);
  for (const [name, value] of Object.entries(standIns)) vi.stubEnv(name, value);
  const marked = entries();
  vi.unstubAllEnvs();
  return { operator, packageJson: { version: '1.0.0' }, objects, marked, samples: [] };
}

export function filesIn(folder: string): Record<string, string> {
  const paths = readdirSync(folder, { recursive: true, encoding: 'utf8' }).filter((path) =>
    /\.\w+$|Kustomization$/.test(path),
  );
  return Object.fromEntries(paths.map((path) => [path, readFileSync(join(folder, path), 'utf8')]));
}

/** Runs helm with its settings and caches inside `folder`. */
export function helm(folder: string, args: string[], kubeconfig = join(folder, 'no-kubeconfig')) {
  const home = join(folder, '.helm');
  const env = { HELM_CACHE_HOME: home, HELM_CONFIG_HOME: home, HELM_DATA_HOME: home, KUBECONFIG: kubeconfig };
  return run('helm', args, folder, env);
}
