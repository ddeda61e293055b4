import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { Command } from 'commander';
import { onTestFinished, vi } from 'vitest';
import { define } from '../../cli/commands/check.js';
import { fail } from '../../cli/common.js';

/** Runs `opkit check` in this process, as cli/main.ts does. */
async function check(cwd: string, args: string[]) {
  const [log, error] = (['log', 'error'] as const).map((name) =>
    vi.spyOn(console, name).mockImplementation(() => {}),
  );
  const printed = (spy: typeof log) => spy.mock.calls.map(([line]) => `${line}\n`).join('');
  const [home, command] = [process.cwd(), new Command()];
  define(command);
  process.chdir(cwd);
  try {
    await command.parseAsync(args, { from: 'user' }).catch(fail);
    return { code: process.exitCode, stdout: printed(log), stderr: printed(error) };
  } finally {
    process.chdir(home);
    process.exitCode = undefined;
    for (const spy of [log, error]) spy.mockRestore();
  }
}

/** A folder for one test, and ways to fill it and to run `opkit check` in it. */
export function project() {
  const cwd = mkdtempSync(join(tmpdir(), 'opkit-check-'));
  onTestFinished(() => rmSync(cwd, { recursive: true }));
  return {
    cwd,
    write(path: string, ...objects: object[]) {
      mkdirSync(dirname(join(cwd, path)), { recursive: true });
      writeFileSync(join(cwd, path), objects.map((object) => JSON.stringify(object)).join('\n---\n'));
    },
    check: (...args: string[]) => check(cwd, args),
  };
}
