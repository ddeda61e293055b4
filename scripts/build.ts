// Compiles the package into lib/ and bundles the operator into build/. With `lib` or `build`, only that.
import { createHash } from 'node:crypto';
import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { chmod, rm, writeFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { join, relative } from 'node:path';
import { build } from 'esbuild';
import { bundle } from '../cli/bundle.js';
import { stageFiles } from '../cli/image/files.js';
import { packageRoot as root } from '../cli/package.js';
import { runTool } from '../cli/run-tool.js';
import { messageOf } from '../src/util/errors.js';

const sources = ['cli', 'constructs', 'imports', 'operators', 'scripts', 'src', 'testing'];
const settings = ['package.json', 'package-lock.json', 'tsconfig.json', 'tsconfig.build.json'];

/** Of all that lib/ is made from. */
function digestOfInputs(): string {
  const files = sources.flatMap((folder) =>
    readdirSync(join(root, folder), { recursive: true, encoding: 'utf8' }).map((path) => join(folder, path)),
  );
  const hash = createHash('sha256');
  for (const path of [...settings, ...files.sort()]) {
    if (statSync(join(root, path), { throwIfNoEntry: false })?.isFile())
      hash.update(`\0${path}\0`).update(readFileSync(join(root, path)));
  }
  return hash.digest('hex');
}

async function compile(): Promise<void> {
  // npm runs `prepare` twice for one install from Git.
  const [stamp, inputs] = [join(root, 'lib/inputs.sha256'), digestOfInputs()];
  if (existsSync(stamp) && readFileSync(stamp, 'utf8') === inputs) return;
  await rm(join(root, 'lib'), { recursive: true, force: true });
  const tsc = createRequire(import.meta.url).resolve('typescript/bin/tsc');
  // Every install from Git runs this. Checking the types is for `npm run typecheck`.
  await runTool('tsc', [process.execPath, tsc, '--project', 'tsconfig.build.json', '--noCheck'], {
    cwd: root,
  });
  await chmod(join(root, 'lib/cli/main.js'), 0o755);
  // Loading its 60 modules one by one would be a twentieth of an apply. It needs no project, so nothing else
  // in the process has to share them.
  await build({
    absWorkingDir: root,
    entryPoints: ['lib/cli/commands/apply.js'],
    outdir: 'lib/cli/commands',
    allowOverwrite: true,
    bundle: true,
    packages: 'external',
    // Keeps a dynamic import lazy.
    splitting: true,
    platform: 'node',
    format: 'esm',
    logLevel: 'warning',
  });
  await writeFile(stamp, inputs);
}

try {
  const [only] = process.argv.slice(2);
  if (only !== undefined && only !== 'lib' && only !== 'build') throw new Error('name lib, build or nothing');
  if (only !== 'build') await compile();
  if (only !== 'lib') {
    for (const file of await bundle(root)) console.log(relative(root, file));
    await stageFiles(root);
  }
} catch (error) {
  console.error(`Cannot build: ${messageOf(error)}`);
  process.exitCode = 1;
}
