import { join } from 'node:path';
import type { TestContext } from 'vitest';
import { runTool } from '../../../cli/run-tool.js';
import { folderOf } from '../../apply/support.js';
import { run } from '../project.js';
import { needProgram } from '../../support/needs.js';
import { root } from '../../support/operator.js';

/** Builds validator/, and gives a way to run it on a bundle's folder. */
export async function buildValidator(context: TestContext) {
  const program = join(folderOf({}), 'validator');
  needProgram(context, 'go');
  await runTool('Building the validator', ['bash', join(root, 'test/cli/olm/validator/build.sh'), program]);
  return async (bundle: string) => {
    const { code, stdout, stderr } = await run(program, [bundle], root);
    return {
      code,
      errors: `${stdout}${stderr}`.split('\n').filter((line) => line && !line.startsWith('Warning')),
    };
  };
}
