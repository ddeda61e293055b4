import { spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

/** Runs promtool in a folder with these files. */
export function promtool(args: string[], files: Record<string, string>) {
  const cwd = mkdtempSync(join(tmpdir(), 'opkit-promtool-'));
  for (const [name, text] of Object.entries(files)) writeFileSync(join(cwd, name), text);
  const { status, stdout, stderr } = spawnSync('promtool', args, { cwd, encoding: 'utf8' });
  rmSync(cwd, { recursive: true });
  return { ok: status === 0, output: stdout + stderr };
}

/** For each text, whether `promtool check` takes it as a file of that kind. */
export function accepted(what: 'rules' | 'config', texts: string[]) {
  const files = Object.fromEntries(texts.map((text, index) => [`f${index}.yml`, text]));
  const flags = what === 'config' ? '--syntax-only' : '--lint=none';
  const { output } = promtool(['check', what, flags, ...Object.keys(files)], files);
  const passed = new Set(
    [...output.matchAll(/Checking f(\d+)\.yml\n *SUCCESS/g)].map(([, index]) => Number(index)),
  );
  return texts.map((_, index) => passed.has(index));
}
