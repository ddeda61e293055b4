import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

/** Runs `use` with a new folder, which is removed however that ends. */
export async function withTempFolder<T>(purpose: string, use: (folder: string) => Promise<T>): Promise<T> {
  const folder = await mkdtemp(join(tmpdir(), `opkit-${purpose}-`));
  return use(folder).finally(() => rm(folder, { recursive: true, force: true }));
}
