import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { delimiter } from 'node:path';
import { afterAll } from 'vitest';
import { scratch } from '../cli/support.js';
import { copyCheckout } from './pack.js';

const running = new Set<() => Promise<unknown>>();
afterAll(() => Promise.all([...running].map((stop) => stop())));

export interface ShellOptions {
  cwd?: string;
  env?: Record<string, string | undefined>;
  /** Folders to put first on PATH. */
  path?: string[];
}

/** Starts a program as a user's terminal would: in a process group, with nothing of this checkout's npm or vitest. */
export function start([file, ...args]: string[], { cwd, env, path = [] }: ShellOptions = {}) {
  const inherited = Object.entries(process.env).filter(
    ([name]) =>
      !/^(npm_(package|lifecycle|config_(local_)?prefix)|VITEST|NODE_(ENV|PATH)$|INIT_CWD)/.test(name),
  );
  const PATH = [
    ...path,
    ...process.env.PATH!.split(delimiter).filter((each) => !each.includes('node_modules')),
  ];
  const child = spawn(file!, args, {
    cwd,
    detached: true,
    stdio: ['ignore', 'pipe', 'pipe'],
    env: {
      ...Object.fromEntries(inherited),
      PATH: PATH.join(delimiter),
      NO_COLOR: '1',
      npm_config_prefer_offline: 'true',
      npm_config_audit: 'false',
      npm_config_update_notifier: 'false',
      ...env,
    },
  });
  let output = '';
  for (const stream of [child.stdout, child.stderr])
    stream.setEncoding('utf8').on('data', (text) => (output += text));
  const exited = once(child, 'close').then(([code]) => {
    running.delete(interrupt);
    return code as number | null;
  });
  /** Ctrl-C. */
  const interrupt = () => {
    if (running.has(interrupt)) process.kill(-child.pid!, 'SIGINT');
    return exited;
  };
  running.add(interrupt);
  return { exited, interrupt, output: () => output };
}

/** Runs a script to its end, and gives all that it printed. */
export async function sh(script: string, options?: ShellOptions) {
  const job = start(['bash', '-euo', 'pipefail', '-c', script], options);
  if ((await job.exited) !== 0) throw new Error(`${script}\nfailed:\n${job.output()}`);
  return job.output();
}

/** A Git repository of the checkout as it is now, edits included, with nothing built or installed. */
export async function freshClone() {
  const clone = scratch();
  copyCheckout(clone);
  const git = 'git -c user.name=test -c user.email=test@example.com -c commit.gpgsign=false';
  await sh(`git init -q && git add -A && ${git} commit -qm Snapshot`, { cwd: clone });
  return clone;
}
