import { spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promtoolScript } from '../../../operators/monitor-stack/promtool-script.js';

function run(program: string, args: string[], files: Record<string, string>) {
  const cwd = mkdtempSync(join(tmpdir(), 'opkit-promtool-'));
  for (const [name, text] of Object.entries(files)) writeFileSync(join(cwd, name), text);
  const { status, stdout, stderr } = spawnSync(program, args, { cwd, encoding: 'utf8' });
  rmSync(cwd, { recursive: true });
  return { ok: status === 0, output: stdout + stderr };
}

/** Runs promtool in a folder with these files. */
export const promtool = (args: string[], files: Record<string, string>) => run('promtool', args, files);

/** Runs the script of the Job that judges a change. */
export const judge = (files: Record<string, string>) =>
  run('sh', ['-c', promtoolScript, 'promtool', '.'], files);
