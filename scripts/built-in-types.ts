// Writes the types and schemas of the built-in kinds from the OpenAPI documents of a local API server.
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { packageRoot } from '../cli/package.js';
import { startControlPlane } from '../src/control-plane/control-plane.js';
import { messageOf } from '../src/util/errors.js';
import { builtInSchemas } from './built-in-schemas.js';
import { newerFields } from './newer-fields.js';

try {
  const plane = await startControlPlane({ controllerManager: false });
  try {
    const files = { 'src/kube/newer-fields.ts': await newerFields(plane), ...(await builtInSchemas(plane)) };
    for (const [path, text] of Object.entries(files)) await writeFile(join(packageRoot, path), text);
  } finally {
    await plane.stop();
  }
} catch (error) {
  console.error(`Cannot write the types: ${messageOf(error)}`);
  process.exitCode = 1;
}
