import {
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { afterAll, vi } from 'vitest';
import { packageRoot } from '../../cli/package.js';
import { init } from '../../cli/scaffold/init.js';

export const gitUrl = 'git+https://git.example.com/kit.git';

const folders: string[] = [];
afterAll(() => folders.forEach((folder) => rmSync(folder, { recursive: true, force: true })));

export function write(root: string, files: Record<string, string | Buffer>) {
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), text);
  }
}

/** A folder outside the checkout that lasts for the test file. */
export function scratch(files: Record<string, string | Buffer> = {}) {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), 'opkit-test-')));
  folders.push(folder);
  write(folder, files);
  return folder;
}

export const read = (root: string, path: string) => readFileSync(join(root, path), 'utf8');

export function filesOf(root: string) {
  const paths = readdirSync(root, { recursive: true, encoding: 'utf8' }).sort();
  return Object.fromEntries(
    paths.filter((path) => statSync(join(root, path)).isFile()).map((path) => [path, read(root, path)]),
  );
}

/** Keeps what commands print out of the test's output, and gives their warnings. */
export function quiet() {
  vi.spyOn(console, 'log').mockImplementation(() => undefined);
  return vi.spyOn(console, 'error').mockImplementation(() => undefined);
}

/** A new project with nothing installed. */
export async function newProject() {
  const root = join(scratch(), 'demo');
  await init(root, { domain: 'example.com', package: gitUrl });
  return root;
}

/** Lets a project resolve the package to this checkout's source, and its libraries to this checkout's. */
export function useSource(root: string) {
  const { paths } = JSON.parse(read(packageRoot, 'tsconfig.json')).compilerOptions;
  const tsconfig = JSON.parse(read(root, 'tsconfig.json'));
  tsconfig.compilerOptions.paths = Object.fromEntries(
    Object.keys(paths).map((name) => [name, [join(packageRoot, paths[name][0])]]),
  );
  // Only tsx can load the source.
  const config = read(root, 'cdk8s.yaml').replace('--import cdk8s-operator-kit/constructs ', '');
  write(root, { 'tsconfig.json': JSON.stringify(tsconfig), 'cdk8s.yaml': config });
  symlinkSync(join(packageRoot, 'node_modules'), join(root, '../node_modules'));
}
