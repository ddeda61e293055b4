import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { packageRoot } from '../../../cli/package.js';
import { scriptCommand } from '../../../cli/project.js';

/** Starts the command from source. It finds no cluster unless `env` gives one. */
export function startOpkit(args: string[], { cwd = packageRoot, env = {}, input = '' } = {}) {
  const [node, ...script] = scriptCommand(join(packageRoot, 'cli/main.ts'));
  const child = spawn(node, [...script, ...args], {
    cwd,
    env: { ...process.env, KUBECONFIG: join(cwd, 'no-such-kubeconfig'), ...env },
  });
  onTestFinished(() => void child.kill('SIGKILL'));
  child.stdin.end(input);
  const output = { stdout: '', stderr: '' };
  for (const name of ['stdout', 'stderr'] as const)
    child[name].on('data', (chunk) => (output[name] += chunk));
  /** Resolves only once its own children, which share its output, have ended too. */
  const ended = once(child, 'close').then(([code]) => ({ code, ...output }));
  return { child, output, ended };
}

export const opkit = (...args: Parameters<typeof startOpkit>) => startOpkit(...args).ended;
