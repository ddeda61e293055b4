import { spawn } from 'node:child_process';
import { passChannel, type PassRecord } from '../../src/runtime/record/types.js';
import { scriptCommand } from '../project.js';

// The IPC channel closes however the parent dies, so the operator is never left as an orphan.
const followParent = `process.once('disconnect', () => process.kill(process.pid, 'SIGTERM')); process.channel?.unref();`;
// The callback takes the error of a channel that has closed.
const sendPasses = `import { subscribe } from 'node:diagnostics_channel'; subscribe('${passChannel}', (pass) => process.send({ pass }, () => {}));`;
// A reload should not wait out the operator's 20-second graceful shutdown.
const graceMs = 3000;

/** Runs operators/manager.ts, and gives what stops it. `onExit` is called only if it ends by itself. */
export function startManager(
  root: string,
  args: readonly string[],
  env: Readonly<Record<string, string>>,
  onPass: (pass: PassRecord) => void,
  onExit: (how: string) => void,
): () => Promise<void> {
  const [node, ...script] = scriptCommand('operators/manager.ts');
  const preload = `--import=data:text/javascript,${encodeURIComponent(sendPasses + followParent)}`;
  // Detached, so that Ctrl-C reaches only the parent, which stops things in order.
  const child = spawn(node, [preload, ...script, ...args], {
    cwd: root,
    env: { ...process.env, ...env },
    detached: true,
    stdio: ['ignore', 'inherit', 'inherit', 'ipc'],
  });
  // The loader uses the channel too.
  child.on('message', (message: { pass?: PassRecord } | null) => message?.pass && onPass(message.pass));
  let stopping = false;
  const ended = new Promise<string>((resolve) => {
    child.once('error', ({ message }) => resolve(message));
    child.once('exit', (code, signal) => resolve(signal ?? `exit code ${code}`));
  }).then((how) => stopping || onExit(how));
  return async () => {
    stopping = true;
    child.kill('SIGTERM');
    const timer = setTimeout(() => child.kill('SIGKILL'), graceMs);
    await ended;
    clearTimeout(timer);
  };
}
