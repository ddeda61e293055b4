// The manifests in a Git tree. Links are followed within the tree, so none can reach a file of the host.
import type { TreeEntry } from 'isomorphic-git';
import { ManifestError } from '../manifests/errors.js';
import { manifestName, type RawFile } from '../manifests/sources.js';

interface Store {
  tree(oid: string): Promise<TreeEntry[]>;
  blob(oid: string): Promise<Uint8Array>;
}

const maxLinks = 40;
const maxEntries = 100_000;
const maxMiB = 64;

export async function manifestsIn(
  store: Store,
  root: string,
  path: string,
  recursive: boolean,
): Promise<RawFile[]> {
  const files: RawFile[] = [];
  let [entries, bytes] = [0, 0];
  const refusal = (name: string, why: string): Error => new ManifestError([`${name}: ${why}`]);
  const isLink = ({ mode }: TreeEntry): boolean => mode === '120000';

  /** Walks on from `from`, which is the entries from the root down. `name` is for messages. */
  async function walk(from: readonly TreeEntry[], route: string, name: string): Promise<TreeEntry[]> {
    const trail = [...from];
    const steps = route.split('/');
    let links = 0;
    for (let step; (step = steps.shift()) !== undefined;) {
      if (step === '' || step === '.') continue;
      if (step === '..') {
        if (!trail.pop()) throw refusal(name, 'a link leaves the repository');
        continue;
      }
      const { oid, type } = trail.at(-1) ?? { oid: root, type: 'tree' };
      const entry = type === 'tree' ? (await store.tree(oid)).find((each) => each.path === step) : undefined;
      if (!entry) throw refusal(name, 'there is no such file or folder in the repository');
      if (entry.type === 'commit') throw refusal(name, 'submodules are not fetched');
      if (isLink(entry)) {
        const target = Buffer.from(await store.blob(entry.oid)).toString();
        if (target.startsWith('/')) throw refusal(name, 'a link leaves the repository');
        if (++links > maxLinks || target.length > 4096) throw refusal(name, 'its links do not end');
        steps.unshift(...target.split('/'));
      } else trail.push(entry);
    }
    return trail;
  }

  async function gather(trail: readonly TreeEntry[], name: string): Promise<void> {
    const { oid, type } = trail.at(-1) ?? { oid: root, type: 'tree' };
    if (type === 'blob') {
      const content = await store.blob(oid);
      if ((bytes += content.length) > maxMiB * 1024 * 1024)
        throw refusal(path, `it holds more than ${maxMiB} MiB of manifests`);
      files.push({ name, content });
      return;
    }
    for (const entry of await store.tree(oid)) {
      if (++entries > maxEntries) throw refusal(path, `it holds more than ${maxEntries} files and folders`);
      const child = name ? `${name}/${entry.path}` : entry.path;
      // .github and its like hold YAML that is no manifest.
      if (entry.path.startsWith('.')) continue;
      if (entry.type === 'tree') {
        if (recursive) await gather([...trail, entry], child);
      } else if (isLink(entry) || entry.type === 'commit') {
        // Passing over what may hold manifests would have them pruned.
        const wanted = manifestName.test(entry.path);
        if (!wanted && !recursive) continue;
        const reached = await walk(trail, entry.path, child);
        if (reached.at(-1)?.type !== 'blob')
          throw refusal(child, 'a link to a folder is not followed; link the files');
        if (wanted) await gather(reached, child);
      } else if (manifestName.test(entry.path)) await gather([...trail, entry], child);
    }
  }

  const name = path
    .split('/')
    .filter((step) => step !== '' && step !== '.')
    .join('/');
  await gather(await walk([], path, path), name);
  return files;
}
