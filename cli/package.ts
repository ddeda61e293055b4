import { existsSync, readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { messageOf } from '../src/util/errors.js';
import { explainMissingPeer } from '../src/util/peers.js';
import { decodeText } from '../src/util/text.js';

/** The fields of a package.json that the commands read. */
export interface PackageJson {
  readonly name?: string;
  readonly version?: string;
  readonly description?: string;
  readonly keywords?: readonly string[];
  readonly homepage?: string;
  readonly author?: string | { readonly name?: string; readonly email?: string };
  readonly engines?: object;
  readonly scripts?: Readonly<Record<string, string>>;
  /** What `opkit init` was told. */
  readonly opkit?: { readonly domain?: string };
  readonly dependencies?: Readonly<Record<string, string>>;
  readonly devDependencies?: Readonly<Record<string, string>>;
  readonly peerDependencies?: Readonly<Record<string, string>>;
}

export const packageName = 'cdk8s-operator-kit';

/** The nearest folder, from `from` upwards, that holds `path`. */
export function folderWith(path: string, from: string): string | undefined {
  if (existsSync(join(from, path))) return from;
  return dirname(from) === from ? undefined : folderWith(path, dirname(from));
}

export function readPackageJson(folder: string): PackageJson {
  const path = join(folder, 'package.json');
  try {
    return JSON.parse(decodeText(readFileSync(path))) as PackageJson;
  } catch (error) {
    throw new Error(`Cannot read ${path}: ${messageOf(error)}`, { cause: error });
  }
}

/** Where this copy of the package is, whether it runs from source or from lib/. */
export const packageRoot = folderWith('package.json', dirname(fileURLToPath(import.meta.url)))!;

/** Rethrows `error` from loading a tool that projects install themselves, saying how if it is missing. */
export function explainMissingTool(error: unknown, tool: string): never {
  explainMissingPeer(error, `This command needs ${tool}`, `--save-dev ${tool}`);
}

/** The script of the project's `cdk8s` command. */
export function cdk8sScript(): string {
  const paths = [process.cwd(), packageRoot];
  try {
    return join(createRequire(import.meta.url).resolve('cdk8s-cli/package.json', { paths }), '../bin/cdk8s');
  } catch (error) {
    explainMissingTool(error, 'cdk8s-cli');
  }
}
