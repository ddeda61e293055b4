import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { homedir, machine, tmpdir } from 'node:os';
import { join } from 'node:path';
import { findProgram } from '../../../src/control-plane/run-program.js';
import { digest } from '../../../src/util/digest.js';
import { root } from './programs.js';

const script = `${root}test/e2e/harness/node.sh`;
const toolsScript = `${root}test/e2e/harness/tools.sh`;
const cache =
  process.env.OPKIT_CI_TOOLS ?? join(process.env.XDG_CACHE_HOME ?? join(homedir(), '.cache'), 'opkit-ci');

/** Named for what it holds, so that a checkout with other packages leaves a running node's programs alone. */
export const tools = join(cache, `e2e-${digest(readFileSync(toolsScript, 'utf8')).slice(0, 8)}`);

/** Why this machine cannot host the node, if it cannot. */
export function obstacle(): string | undefined {
  if (process.platform !== 'linux') return 'it needs Linux';
  if (process.getuid!() !== 0) return 'it needs root';
  const missing = ['apt-get', 'micromamba', 'unshare', 'nsenter'].find((name) => !findProgram(name));
  if (missing) return `it needs ${missing} on PATH`;
  if (!existsSync('/sys/fs/cgroup/memory/memory.limit_in_bytes')) return 'it needs cgroup v1';
  const trial = spawnSync('unshare', ['--mount', '--net', '--pid', '--cgroup', '--fork', 'true']);
  if (trial.status !== 0) return `it needs namespaces of its own (${String(trial.stderr).trim()})`;
  if (!existsSync('/proc/sys/net/bridge')) return 'it needs the kernel module br_netfilter to be loaded';
  return undefined;
}

async function show(program: string, args: string[], env = process.env): Promise<number> {
  const [code] = await once(spawn(program, args, { env, stdio: 'inherit' }), 'exit');
  return code ?? 1;
}

/** Runs `command` in the network of a sealed node, and gives its exit code. With `keep`, the node stays for the next. */
export async function onSealedNode(command: string[], keep: boolean): Promise<number> {
  if (await show(toolsScript, [tools])) throw new Error("Cannot get the node's programs");
  const prefix = join(tmpdir(), 'opkit-node-');
  const state = keep ? prefix + digest(root).slice(0, 8) : mkdtempSync(prefix);
  const debian = join(tools, 'debian');
  const env = {
    // The node has no route to a proxy.
    ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !/_proxy$/i.test(name))),
    NODE_STATE: state,
    NODE_CNI: `${debian}/usr/lib/cni`,
  };
  const nodeEnv = {
    ...env,
    // With it, a StatefulSet never replaces a stuck Pod by itself, so the operator has to.
    NODE_GATES: process.env.NODE_GATES ?? 'MaxUnavailableStatefulSet=true',
    NODE_BIN: `${debian}/usr/bin:${debian}/usr/sbin:${tools}/conda/bin:${debian}/bin`,
    LD_LIBRARY_PATH: `${debian}/usr/lib/${machine()}-linux-gnu`,
  };
  // Its input ends when this process does, however that dies.
  const reaper = keep
    ? undefined
    : spawn('sh', ['-c', 'read -r _; "$0" down', script], {
        env,
        detached: true,
        stdio: ['pipe', 'ignore', 'inherit'],
      });
  let code = 1;
  try {
    if (await show(script, ['running'], env)) {
      await show(script, ['down'], env);
      if (await show(script, ['up'], nodeEnv)) return code;
    }
    code = await show(script, ['net', ...command], {
      ...env,
      PATH: `${tools}/conda/bin:${process.env.PATH}`,
      OPKIT_E2E_KUBECONFIG: `${state}/etc/kubeconfig`,
    });
    return code;
  } finally {
    if (reaper) {
      reaper.stdin!.end();
      await once(reaper, 'exit');
      if (code === 0) rmSync(state, { recursive: true });
      else console.error(`The node's logs are in ${state}/log`);
    } else {
      const run = `NODE_STATE=${state} ${script}`;
      console.log(`The node is still up.\n  ${run} net kubectl get pods -A\n  ${run} down`);
    }
  }
}
