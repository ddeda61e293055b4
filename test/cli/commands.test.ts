// The rules that every command keeps. The list comes from --help, so a new command is held to them too.
import { execFile, execFileSync } from 'node:child_process';
import { cpSync, readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { buildSync } from 'esbuild';
import { describe, expect, test } from 'vitest';
import { packageRoot } from '../../cli/package.js';
import { read, scratch, write } from './support.js';

// Compiled once, as users get it, for that starts much faster than the source does.
const kit = scratch({
  // A debugger is told of every script that has been loaded. A loader's hook would cost a thread.
  'record.cjs': `process.on('exit', () => {
    const session = new (require('node:inspector').Session)();
    const urls = [];
    session.connect();
    session.on('Debugger.scriptParsed', ({ params }) => urls.push(params.url));
    session.post('Debugger.enable');
    require('node:fs').writeFileSync(process.env.LOADED, urls.join('\\n'));
  });`,
});
cpSync(join(packageRoot, 'package.json'), join(kit, 'package.json'));
symlinkSync(join(packageRoot, 'node_modules'), join(kit, 'node_modules'));
buildSync({
  absWorkingDir: packageRoot,
  entryPoints: ['cli', 'constructs', 'imports', 'src'].flatMap((folder) =>
    readdirSync(join(packageRoot, folder), { recursive: true, encoding: 'utf8' })
      .filter((path) => path.endsWith('.ts') && !path.startsWith('template'))
      .map((path) => join(folder, path)),
  ),
  outdir: join(kit, 'lib'),
  format: 'esm',
  target: 'node20',
});
const main = join(kit, 'lib/cli/main.js');

/** Runs it where there is no project, no kubeconfig and no other program. */
function opkit(args: string[], { cwd = scratch(), env = {} } = {}) {
  const options = { cwd, env: { HOME: cwd, PATH: '', NO_COLOR: '1', ...env } };
  return new Promise<{ code: unknown; stdout: string; stderr: string }>((resolve) => {
    execFile(process.execPath, [main, ...args], options, (error, stdout, stderr) =>
      resolve({ code: error?.code ?? 0, stdout, stderr }),
    ).stdin!.end();
  });
}

const help = (...args: string[]) =>
  execFileSync(process.execPath, [main, ...args, '--help'], { cwd: kit, encoding: 'utf8' });
const listedIn = (text: string) =>
  text
    .split('Commands:')[1]!
    .split('\n\n')[0]!
    .match(/(?<=^ {2})(?!help)\w+/gm)!;
const commands = listedIn(help()).flatMap((name) =>
  name === 'create' ? listedIn(help(name)).map((each) => `create ${each}`) : name,
);

/** What takes a command past its flags, and on to a failure in its work. */
const doomed: Record<string, string> = {
  init: '/dev/null --domain example.com',
  'create api': '--group apps --version v1 --kind Website',
  'create webhook': '--kind Website',
  image: '--tag demo:1',
  deploy: '--image demo:1',
  render: '-f missing.yaml',
  apply: '-f missing.yaml',
  diff: '-f missing.yaml',
  delete: '-f missing.yaml',
  check: '--against missing',
  sync: '--repository nonsense',
  why: 'redis/cache',
  migrate: 'widgets.example.com',
};

/** The large libraries that a command cannot work without. */
const needed: Record<string, string[]> = { sync: ['pino'], check: ['zod'] };

test('every file in cli/commands is a command, and is in the manual', () => {
  const names = listedIn(help());
  expect(names.map((name) => `${name}.ts`).sort()).toEqual(
    readdirSync(join(packageRoot, 'cli/commands')).sort(),
  );
  expect(names.filter((name) => !read(packageRoot, 'docs/cli.md').includes(`\`opkit ${name}\``))).toEqual([]);
});

describe.each(commands)('opkit %s', (command) => {
  const words = command.split(' ');

  test('has help with an example, and loads no other command and no large library that it does not need', async () => {
    const log = join(scratch({ loaded: '' }), 'loaded');
    const env = { LOADED: log, NODE_OPTIONS: `--require=${join(kit, 'record.cjs')}` };
    const { code, stdout } = await opkit([...words, '--help'], { env });
    expect(code).toBe(0);
    const examples = stdout.split(/^Examples?:$/m)[1]?.match(new RegExp(`opkit ${command}\\b[^|&\n]*`, 'g'));
    expect(examples).not.toBeFalsy();
    const flags =
      examples!
        .join('\n')
        .replace(/ -- .*/g, '')
        .match(/(?<= )--[\w-]+/g) ?? [];
    // "run" passes its flags on.
    if (command !== 'run') for (const flag of flags) expect(stdout.split(/^Examples?:$/m)[0]).toContain(flag);

    const loaded = readFileSync(log, 'utf8').split('\n');
    expect(loaded.flatMap((url) => /cli\/commands\/(\w+)/.exec(url)?.[1] ?? [])).toEqual([words[0]]);
    const large = /node_modules\/(cdk8s[\w-]*|esbuild|tsx|fast-check|pino|@peculiar|zod)\//;
    const libraries = new Set(loaded.flatMap((url) => large.exec(url)?.[1] ?? []));
    expect([...libraries].filter((name) => !needed[command]?.includes(name))).toEqual([]);
  });

  test('fails with a message, and no stack or colour', async () => {
    const { code, stdout, stderr } = await opkit([...words, ...(doomed[command]?.split(' ') ?? [])]);
    expect(code).not.toBe(0);
    expect(stderr).toMatch(/^opkit: \S/m);
    expect(stdout + stderr).not.toMatch(/^\s+at |TypeError|undefined/m);
    expect(stdout + stderr).not.toContain('\x1b');
  });
});

test('an unknown command gets a suggestion, and OPKIT_DEBUG shows the stack', async () => {
  expect((await opkit(['imoprt'])).stderr).toContain('Did you mean import?');
  expect((await opkit(['build'], { env: { OPKIT_DEBUG: '1' } })).stderr).toMatch(/^\s+at findProject/m);
});

test("in a project, the project's own copy of the package does the work", async () => {
  const cwd = scratch({ 'operators/operator.ts': '' });
  write(cwd, { 'node_modules/cdk8s-operator-kit/lib/cli/main.js': 'console.log("own", process.argv[2])' });
  expect((await opkit(['build'], { cwd: join(cwd, 'operators') })).stdout).toBe('own build\n');
});
