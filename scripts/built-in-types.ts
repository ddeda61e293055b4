// Writes src/kube/newer-fields.ts from the OpenAPI document of a local API server.
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { packageRoot } from '../cli/package.js';
import { startControlPlane } from '../src/control-plane/control-plane.js';
import { messageOf } from '../src/util/errors.js';
import { newerFields } from './newer-fields.js';

try {
  const plane = await startControlPlane({ controllerManager: false });
  try {
    await writeFile(join(packageRoot, 'src/kube/newer-fields.ts'), await newerFields(plane));
  } finally {
    await plane.stop();
  }
} catch (error) {
  console.error(`Cannot write the types: ${messageOf(error)}`);
  process.exitCode = 1;
}
