import { fileURLToPath } from 'node:url';
import { runProgram } from '../../../src/control-plane/run-program.js';

export const root = fileURLToPath(new URL('../../..', import.meta.url));

/** Runs a program to its end and gives its output. Rejects with its error output if it fails. */
export async function output(program: string, args: string[], options?: Parameters<typeof runProgram>[2]) {
  const { code, stdout, stderr } = await runProgram(program, args, options);
  if (code !== 0)
    throw new Error(`${program} ${args.join(' ')} ended with exit code ${code}: ${stderr.trim()}`);
  return stdout;
}

/** Runs this checkout's opkit. */
export function opkit(...args: string[]) {
  return output(process.execPath, ['--import=tsx', `${root}cli/main.ts`, ...args]);
}
