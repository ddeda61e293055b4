import { dirname } from 'node:path';
import type { TestProject } from 'vitest/node';
import { findBinaries, type Binaries } from '../../src/control-plane/binaries.js';
import { messageOf } from '../../src/util/errors.js';

declare module 'vitest' {
  interface ProvidedContext {
    /** Absent when they cannot be had. */
    binaries?: Binaries;
  }
}

/** Gets the control plane's programs once, before any test file asks for them. */
export default async function setup(project: TestProject) {
  try {
    const binaries = await findBinaries();
    project.provide('binaries', binaries);
    // For tests and child processes that start a control plane of their own.
    process.env.KUBEBUILDER_ASSETS = dirname(binaries.apiServer);
  } catch (error) {
    // A setting that is wrong is a mistake to mend, not something the machine lacks.
    if (process.env.CI || !messageOf(error).startsWith('Cannot get')) throw error;
    console.warn(`${messageOf(error)}\nThe tests that need a control plane will be skipped.`);
  }
}
