import { readdir, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { writeYaml } from '../../src/util/yaml/write.js';
import { cdk8sScript } from '../package.js';
import { runTool } from '../run-tool.js';
import { withTempFolder } from '../temp-folder.js';

/** Runs plain `cdk8s import`, which takes its sources from the cdk8s.yaml in `root`. */
export async function cdk8sImport(root: string): Promise<void> {
  await runTool('cdk8s import', [process.execPath, cdk8sScript(), 'import', '--no-check-upgrade'], {
    cwd: root,
  });
}

/** What `cdk8s import` writes for these files, by name. It runs elsewhere, so that a failure changes nothing. */
export async function generate(
  files: readonly { readonly prefix: string; readonly text: string }[],
): Promise<Map<string, string>> {
  return withTempFolder('import', async (work) => {
    for (const [index, { text }] of files.entries()) await writeFile(join(work, `${index}.yaml`), text);
    const imports = files.map(({ prefix }, index) => `${prefix}${index}.yaml`);
    await writeFile(join(work, 'cdk8s.yaml'), writeYaml({ language: 'typescript', imports }));
    await cdk8sImport(work);
    const written = new Map<string, string>();
    for (const name of await readdir(join(work, 'imports')))
      written.set(name, await readFile(join(work, 'imports', name), 'utf8'));
    return written;
  });
}
