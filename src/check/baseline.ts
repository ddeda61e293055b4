// Where the earlier manifests come from: a folder, a Git commit or a cluster.
import { execFile } from 'node:child_process';
import { statSync } from 'node:fs';
import { basename, dirname } from 'node:path';
import { promisify } from 'node:util';
import type { Client } from '../client/client.js';
import { isApiError } from '../client/errors.js';
import type { Crd } from '../kind/compile/crd.js';
import { CustomResourceDefinition } from '../kube/built-in.js';
import { groupKindOf, isCrd } from '../kube/groups.js';
import type { KubeObject } from '../kube/kind.js';
import { limits } from '../manifests/limits.js';
import { readManifests, type Source } from '../manifests/read.js';
import { manifestName } from '../manifests/sources.js';
import { isRbac } from './compare.js';
import { hasImmutableFields } from './immutable.js';

const OWNER_LABEL = 'app.kubernetes.io/name';

/** The objects in files, without the empty fields that YAML written by hand or by Go often has. */
export async function readObjects(source: Source, recursive: boolean): Promise<KubeObject[]> {
  const entries = await readManifests(source, { recursive });
  // The reader keeps a huge integer exact, as a bigint. A bound that large compares well enough as a number.
  const plain = (_key: string, value: unknown): unknown =>
    typeof value === 'bigint' ? Number(value) : (value ?? undefined);
  return entries.map(({ object }) => JSON.parse(JSON.stringify(object, plain)) as KubeObject);
}

/** Git's working folder for `path`, and the name of `path` there. */
function locate(path: string): { cwd: string; name: string } {
  return statSync(path).isDirectory()
    ? { cwd: path, name: '.' }
    : { cwd: dirname(path), name: basename(path) };
}

async function git(cwd: string, ...args: string[]): Promise<Buffer> {
  const options = { cwd, encoding: 'buffer', maxBuffer: limits.bytes } as const;
  return (await promisify(execFile)('git', ['--literal-pathspecs', ...args], options)).stdout;
}

/** The commit that `ref` names in the repository that holds `path`, or why there is none. */
export async function findCommit(
  ref: string,
  path: string,
): Promise<{ commit: string } | { problem: string }> {
  try {
    const output = await git(
      locate(path).cwd,
      'rev-parse',
      '--verify',
      '--quiet',
      '--end-of-options',
      `${ref}^{commit}`,
    );
    return { commit: output.toString().trim() };
  } catch (error) {
    const { code, stderr } = error as { code?: unknown; stderr?: Buffer };
    if (code === 'ENOENT') return { problem: 'git is not on PATH' };
    return {
      problem:
        stderr?.toString().split('\n')[0] || 'Git has no such commit (a shallow clone may need "git fetch")',
    };
  }
}

/** What `path` held at `commit`. It is empty if the commit has no such path. */
export async function readCommit(commit: string, path: string, recursive: boolean): Promise<KubeObject[]> {
  const { cwd, name } = locate(path);
  const listing = await git(cwd, 'ls-tree', '-z', ...(recursive ? ['-r'] : []), commit, '--', name);
  const files = [];
  for (const line of listing.toString().split('\0')) {
    const [, mode, id = '', file = ''] = /^(\d+) blob (\w+)\t(.*)$/s.exec(line) ?? [];
    if (!mode || (name === '.' && !manifestName.test(file))) continue;
    const shown = `${file} at ${commit.slice(0, 12)}`;
    if (mode === '120000')
      throw new Error(`${shown} is a link; check that commit out, and compare with the folder`);
    files.push({ name: shown, content: await git(cwd, 'cat-file', 'blob', id) });
  }
  return readObjects(files, false);
}

/** The cluster's CRDs that the manifests hold, or once held: those with the same owner label, else the same group. */
async function liveCrds(client: Client, objects: readonly KubeObject[]): Promise<KubeObject[]> {
  const crds = objects.filter(isCrd) as Crd[];
  const ownerOf = ({ metadata }: KubeObject): string | undefined => metadata.labels?.[OWNER_LABEL];
  const owners = new Set(crds.map(ownerOf));
  const found: KubeObject[] = [];
  if (crds.length === 0) return found;
  // A cluster's CRDs can run to hundreds of megabytes, so they are read a few at a time.
  for await (const { items } of client.resource(CustomResourceDefinition).pages({ pageSize: 20 })) {
    for (const live of items) {
      const owner = ownerOf(live);
      const isOurs =
        owners.has(owner) && (owner !== undefined || crds.some(({ spec }) => spec.group === live.spec.group));
      if (isOurs || crds.some(({ metadata }) => metadata.name === live.metadata.name)) found.push(live);
    }
  }
  return found;
}

/** The cluster's own copies of `objects`, as far as a comparison needs them. It only reads. */
export async function readCluster(client: Client, objects: readonly KubeObject[]): Promise<KubeObject[]> {
  const found = await liveCrds(client, objects);
  for (const object of objects) {
    if (!isRbac(object) && !hasImmutableFields(groupKindOf(object))) continue;
    const { name, namespace } = object.metadata;
    try {
      const kind = await client.discover(object.apiVersion, object.kind);
      const live = await client.resource(kind, namespace).get(name);
      // A manifest with no namespace means the context's, and must still find its match.
      found.push({ ...live, metadata: { ...live.metadata, namespace } });
    } catch (error) {
      if (!isApiError(error, 'NotFound')) throw error;
    }
  }
  return found;
}
