import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { basename, join, relative, resolve } from 'node:path';
import { OPERATOR_NAME } from '../../src/kube/names.js';
import { packageName, packageRoot, readPackageJson, type PackageJson } from '../package.js';
import { Changes } from './changes.js';
import { checkDomain } from './names.js';
import { defaultSpec, givenSpec } from './origin.js';
import { fill, templateRoot } from './template.js';

export interface InitOptions {
  readonly domain: string;
  readonly name?: string;
  readonly package?: string;
}

const scripts = {
  dev: 'opkit dev',
  synth: 'opkit synth',
  import: 'opkit import',
  docs: 'opkit docs',
  build: 'opkit build',
  start: 'opkit run',
  test: 'vitest run',
  'test:e2e': 'tsx test/operator.e2e.ts',
  lint: 'eslint .',
  typecheck: 'tsc',
};
const libraries = ['cdk8s', 'cdk8s-plus-28', 'constructs', 'kubernetes-types'];
const tools = [
  '@eslint/js',
  '@types/node',
  'cdk8s-cli',
  'esbuild',
  'eslint',
  'tsx',
  'typescript',
  'typescript-eslint',
  'vitest',
];

/** What a new repository, `npm init` or `npm install` leaves in a folder. */
const HARMLESS =
  /^(\..*|(readme|licen[cs]e|notice).*|.*\.(md|tgz)|package(-lock)?\.json|node_modules|vendor)$/i;

function checkFolder(root: string): void {
  if (!existsSync(root)) return;
  if (!statSync(root).isDirectory()) throw new Error(`${root} is a file; name a new or empty folder`);
  if (existsSync(join(root, 'operators/operator.ts'))) {
    throw new Error(`${root} is a project already; add to it with "opkit create api"`);
  }
  const other = readdirSync(root).find((name) => !HARMLESS.test(name));
  if (other) throw new Error(`${root} holds ${other}; name a new or empty folder`);
}

function operatorName(root: string, given?: string): string {
  const name =
    given ??
    basename(root)
      .toLowerCase()
      .replace(/[\s._]+/g, '-');
  if (OPERATOR_NAME.test(name)) return name;
  const advice = given === undefined ? '; set another with --name' : '';
  throw new Error(
    `The name is "${name}"; use up to 40 lower-case letters, digits and "-", starting with a letter${advice}`,
  );
}

/** The scripts that the user has already, less the stand-in that `npm init` writes. */
function ownScripts(existing: PackageJson): Record<string, string> {
  return Object.fromEntries(
    Object.entries(existing.scripts ?? {}).filter(([, script]) => !script.includes('no test specified')),
  );
}

function packageJson(existing: PackageJson, name: string, domain: string, spec: string): object {
  const kit = readPackageJson(packageRoot);
  const known = { ...kit.peerDependencies, ...kit.devDependencies, ...kit.dependencies };
  const theirs = { ...existing.devDependencies, ...existing.dependencies };
  const versions = (names: string[]): Record<string, string | undefined> =>
    Object.fromEntries(names.filter((each) => !theirs[each]).map((each) => [each, known[each]]));
  const { [packageName]: _moved, ...devDependencies } = existing.devDependencies ?? {};
  return {
    name,
    version: '0.1.0',
    private: true,
    engines: kit.engines,
    ...existing,
    type: 'module',
    opkit: { domain },
    scripts: { ...scripts, ...ownScripts(existing) },
    dependencies: { ...existing.dependencies, [packageName]: spec, ...versions(libraries) },
    devDependencies: { ...devDependencies, ...versions(tools) },
  };
}

/** Writes a new project into `folder`. Of the few files that may be there already, it adds to two and keeps all. */
export async function init(folder: string, options: InitOptions): Promise<void> {
  const root = resolve(folder);
  const domain = checkDomain(options.domain);
  checkFolder(root);
  const name = operatorName(root, options.name);
  const existing = existsSync(join(root, 'package.json')) ? readPackageJson(root) : {};
  const spec =
    options.package === undefined
      ? (existing.dependencies?.[packageName] ??
        existing.devDependencies?.[packageName] ??
        (await defaultSpec(root)))
      : givenSpec(options.package, root);

  const changes = new Changes(root);
  const add = (path: string, text: string): void => changes.update(path, changes.read(path) ?? text);
  changes.update(
    'package.json',
    `${JSON.stringify(packageJson(existing, name, domain, spec), undefined, 2)}\n`,
  );
  const template = join(templateRoot, 'project');
  for (const path of readdirSync(template, { recursive: true, encoding: 'utf8' }).sort()) {
    if (path !== 'gitignore' && statSync(join(template, path)).isFile())
      add(path, fill(`project/${path}`, { name }));
  }
  for (const path of ['Dockerfile', '.dockerignore'])
    add(path, readFileSync(join(packageRoot, path), 'utf8'));
  for (const path of ['constructs', 'dist', 'imports']) add(`${path}/.gitkeep`, '');
  // npm leaves a file named .gitignore out of a package.
  changes.update('.gitignore', withLines(changes.read('.gitignore') ?? '', fill('project/gitignore', {})));
  changes.save();

  const path = relative(process.cwd(), root);
  const steps = [
    ...(path ? [`cd ${/^[\w./-]+$/.test(path) ? path : `'${path.replaceAll("'", "'\\''")}'`}`] : []),
    'npm install',
    'npx opkit create api --group apps --version v1 --kind Website',
    'npm run dev',
  ];
  console.log(`\nNext:\n${steps.map((step) => `  ${step}`).join('\n')}`);
}

function withLines(text: string, lines: string): string {
  const present = text.split(/\r?\n/);
  const missing = lines.split('\n').filter((line) => line && !present.includes(line));
  return [text.replace(/[^\n]$/, '$&\n'), ...missing.map((line) => `${line}\n`)].join('');
}
