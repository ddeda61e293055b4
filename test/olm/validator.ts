import { join } from 'node:path';
import type { TestContext } from 'vitest';
import { runTool } from '../../cli/run-tool.js';
import { folderOf } from '../apply/support.js';
import { run } from '../chart/project.js';
import { needProgram } from '../support/needs.js';
import { root } from '../support/operator.js';

/** Builds validator/, and gives a way to run it on a bundle's folder. */
export async function buildValidator(context: TestContext) {
  const program = join(folderOf({}), 'validator');
  // It runs for a moment, so it is built unoptimized. The standard library is not, to share the benchmark's cache.
  const flags = ['-gcflags=all=-N -l -dwarf=false', '-gcflags=std=', '-ldflags=-s -w', '-buildvcs=false'];
  await runTool(
    'Building the validator',
    [needProgram(context, 'go'), 'build', ...flags, '-o', program, '.'],
    {
      cwd: join(root, 'test/olm/validator'),
      env: { CGO_ENABLED: '0' },
    },
  );
  return async (bundle: string) => {
    const { code, stdout, stderr } = await run(program, [bundle], root);
    return {
      code,
      errors: `${stdout}${stderr}`.split('\n').filter((line) => line && !line.startsWith('Warning')),
    };
  };
}
