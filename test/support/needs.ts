import { beforeEach, inject, type TestContext } from 'vitest';
import { findProgram } from '../../src/control-plane/run-program.js';

type Skippable = Pick<TestContext, 'skip'>;

/** Unless `present`, skips the running test and shows what it lacks. In CI it fails the test instead. */
export function need(context: Skippable, present: unknown, what: string): asserts present {
  if (present) return;
  if (process.env.CI) throw new Error(`This test needs ${what}, and in CI nothing is skipped`);
  const { skip } = context;
  // The default reporter counts skipped tests but leaves their reasons out.
  console.warn(`Skipped: needs ${what}`);
  skip(`needs ${what}`);
}

/** Inside a test: the path of a program on PATH. `test('…', (context) => { needProgram(context, 'helm') })` */
export function needProgram(context: Skippable, name: string): string {
  const path = findProgram(name);
  need(context, path, `${name} on PATH`);
  return path;
}

/** Inside a test: garbage collection and namespace deletion need kube-controller-manager. */
export function needControllerManager(context: Skippable): void {
  need(context, inject('binaries')?.controllerManager, 'kube-controller-manager');
}

/**
 * At the top of a file or a `describe`: every test in it needs these programs on PATH. Says whether all are
 * there, for a `beforeAll` to check.
 */
export function needs(...programs: string[]): boolean {
  beforeEach((context) => {
    for (const name of programs) needProgram(context, name);
  });
  return programs.every((name) => findProgram(name));
}
