import { defineConfig } from 'vitest/config';
import base from '../../vitest.config.js';
import { root } from './harness/programs.js';

// These disturb the operator that all files share, so they run last, one at a time.
const [manager, removal] = ['test/e2e/manager.e2e.ts', 'test/e2e/removal.e2e.ts'];

function group(name: string, groupOrder: number, include: string[], exclude: string[] = []) {
  const waits = {
    testTimeout: 600_000,
    hookTimeout: 600_000,
    expect: { poll: { timeout: 240_000, interval: 500 } },
  };
  return {
    root,
    resolve: base.resolve,
    test: { name, include, exclude, sequence: { groupOrder }, ...waits },
  };
}

export default defineConfig({
  root,
  test: {
    // The files mostly wait for Pods.
    maxWorkers: 5,
    globalSetup: ['test/e2e/harness/global-setup.ts'],
    reporters: ['verbose'],
    projects: [
      group('e2e', 1, ['test/e2e/*.e2e.ts'], [manager, removal]),
      group('manager', 2, [manager]),
      group('removal', 3, [removal]),
    ],
  },
});
