import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { dig } from '../src/util/json.js';
import { decodeText } from '../src/util/text.js';
import { YamlFault } from '../src/util/yaml/fault.js';
import { readYaml } from '../src/util/yaml/read.js';

/** The fields of a project's cdk8s.yaml that the commands read. */
export function readConfig(root: string): { readonly app?: string; readonly output?: string } {
  const path = join(root, 'cdk8s.yaml');
  const text = existsSync(path) ? decodeText(readFileSync(path)) : '';
  try {
    const [config] = [...readYaml(text)];
    const field = (name: string): string | undefined => {
      const value = dig(config?.value, name) ?? undefined;
      if (value === undefined || typeof value === 'string') return value;
      throw new Error(`${path}: ${name} must be text`);
    };
    return { app: field('app'), output: field('output') };
  } catch (error) {
    if (!(error instanceof YamlFault)) throw error;
    throw new Error(`${path}:${error.placeIn(text).line}: ${error.message}`, { cause: error });
  }
}
