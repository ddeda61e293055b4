import { existsSync, realpathSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import type { Operator } from '../src/controller/operator.js';
import { messageOf } from '../src/util/errors.js';
import { placeIn } from '../src/util/place.js';
import { explainMissingTool, folderWith, packageName, packageRoot } from './package.js';
import { runTool, type ToolOptions } from './run-tool.js';
import { withTempFolder } from './temp-folder.js';

/** The root of the project that the working directory is in: this repository, or one that `opkit init` wrote. */
export function findProject(): string {
  const from = process.cwd();
  const root = folderWith('operators/operator.ts', from);
  if (root) return root;
  throw new Error(`${from} is not in a project, which has operators/operator.ts; "opkit init" starts one`);
}

/** The command line that runs one of the project's TypeScript files. Run it in the project's root. */
export function scriptCommand(file: string): [string, ...string[]] {
  try {
    const tsx = pathToFileURL(createRequire(import.meta.url).resolve('tsx')).href;
    return [process.execPath, '--import', tsx, file];
  } catch (error) {
    explainMissingTool(error, 'tsx');
  }
}

/** Runs the project's main.ts into a folder that lasts only while `use` runs, so that dist/ stays as it is. */
export async function withSynth<T>(
  root: string,
  env: ToolOptions['env'],
  use: (folder: string) => Promise<T>,
): Promise<T> {
  return withTempFolder('synth', async (work) => {
    const folder = resolve(work, 'dist');
    await runTool('main.ts', scriptCommand('main.ts'), {
      cwd: root,
      env: { ...env, CDK8S_OUTDIR: folder },
    }).catch((error: unknown) => {
      throw process.env.OPKIT_DEBUG ? error : new Error(withoutStack(messageOf(error), root));
    });
    if (!existsSync(folder)) throw new Error('main.ts wrote no manifests; it must call app.synth()');
    return use(folder);
  });
}

/** Node's report of an uncaught error, cut down to the message and the first place in the project's own code. */
export function withoutStack(report: string, root: string): string {
  const [title = ''] = /^\S+ failed: /.exec(report) ?? [];
  const text = report.slice(title.length);
  const [, message] = /^(?:\w*Error(?: \[\w+\])?): ([^]*?)\n {4}at /m.exec(text) ?? [];
  // The line that calls `app.synth()` says nothing of where a construct went wrong.
  const [inner = ''] = text.split(/^ {4}at App\.synth /m);
  return message ? `${title}${message}${placeIn(inner, root)}` : report;
}

let registered = false;

/** Imports one of the project's TypeScript files into this process. Node keeps it: later edits are not seen. */
export async function importFromProject(root: string, file: string): Promise<Record<string, unknown>> {
  if (!registered) {
    registered = true;
    // With no namespace, so that the project's code gets the same modules as the commands have.
    const tsconfig = join(root, 'tsconfig.json');
    const tsx = await import('tsx/esm/api').catch((error: unknown) => explainMissingTool(error, 'tsx'));
    tsx.register({ tsconfig: existsSync(tsconfig) && tsconfig });
  }
  try {
    return (await import(pathToFileURL(join(root, file)).href)) as Record<string, unknown>;
  } catch (error) {
    const { code, stack = '' } = error as NodeJS.ErrnoException;
    const installed = existsSync(join(root, 'node_modules'));
    const more = code === 'ERR_MODULE_NOT_FOUND' && !installed ? '; run "npm install"' : placeIn(stack, root);
    throw new Error(`Cannot load ${file}: ${messageOf(error)}${more}`, { cause: error });
  }
}

/** What operators/operator.ts exports as `operator`. */
export async function loadOperator(root: string): Promise<Operator> {
  const { operator } = await importFromProject(root, 'operators/operator.ts');
  if (Array.isArray((operator as Partial<Operator> | undefined)?.controllers)) return operator as Operator;
  throw new Error('operators/operator.ts must export "operator", as made by defineOperator');
}

/**
 * Passes the command line to the copy of the package that the current project imports, where that is not this
 * one: a project's kinds and outcomes are known only to the copy that made them. Gives false if it did not.
 */
export async function delegateToProject(): Promise<boolean> {
  const root = folderWith('operators/operator.ts', process.cwd());
  if (!root) return false;
  if (root === packageRoot) {
    // In this repository, tsconfig.json points the package's name at the source.
    if (import.meta.url.endsWith('.ts')) return false;
    await importFromProject(root, 'cli/main.ts');
    return true;
  }
  const main = join('node_modules', packageName, 'lib/cli/main.js');
  const holder = folderWith(main, root);
  if (!holder || realpathSync(join(holder, 'node_modules', packageName)) === packageRoot) return false;
  await import(pathToFileURL(join(holder, main)).href);
  return true;
}
