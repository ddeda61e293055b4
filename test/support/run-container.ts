// Runs the script of one rendered container as a local process, for what takes too many turns to try on a node.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';

/** A folder that lasts until the end of the test. */
export function folder() {
  const path = mkdtempSync(join(tmpdir(), 'opkit-container-'));
  onTestFinished(() => rmSync(path, { recursive: true, force: true }));
  return path;
}

/** `paths` maps the container's paths and addresses to local ones. `env` is laid over the rendered variables. */
export function runContainer(
  container: any,
  paths: Record<string, string>,
  env: object = {},
  args: string[] = [],
) {
  const known = new RegExp(`(?<![\\w./$])(${Object.keys(paths).join('|')})(?![\\w.-])`, 'g');
  const local = (text: string) => text.replace(known, (path) => paths[path]!);
  const [program, ...rest] = [...container.command, ...(container.args ?? [])].map(local);
  const rendered = (container.env ?? []).map(({ name, value = '' }: any) => [name, local(value)]);
  const child = spawn(program!, [...rest, ...args], {
    env: { PATH: process.env.PATH, ...Object.fromEntries(rendered), ...env },
    stdio: ['ignore', 'pipe', 'pipe'],
    detached: true,
  });
  let output = '';
  for (const stream of [child.stdout, child.stderr]) stream.on('data', (chunk) => (output += chunk));
  const exited = once(child, 'close').then(([code]) => code as number | null);
  /** Ends all its processes at once, as the loss of a node does. */
  const kill = async () => {
    if (child.exitCode === null && child.signalCode === null) process.kill(-child.pid!, 'SIGKILL');
    await exited;
  };
  onTestFinished(kill);
  return { exited, kill, stop: () => child.kill(), output: () => output };
}
