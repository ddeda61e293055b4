// The manifests in a Git tree. Links are followed within the tree, so none can reach a file of the host.
import { posix } from 'node:path';
import { ManifestError } from '../manifests/errors.js';
import { tooLarge } from '../manifests/limits.js';
import { manifestName, type RawFile } from '../manifests/sources.js';
import { clip } from '../util/text.js';
import { Usage } from '../util/yaml/limits.js';
import { kustomizationNames, resourcesIn } from './kustomization.js';
import type { Pack } from './pack.js';

interface TreeEntry {
  readonly path: string;
  readonly oid: string;
  readonly type: 'tree' | 'blob' | 'link' | 'commit';
}

const maxLinks = 40;
const maxPathBytes = 4096;
const maxEntries = 100_000;
const maxMiB = 64;
// Through all links together.
const maxSteps = 1_000_000;
const typesByMode = new Map([
  [0o04, 'tree'],
  [0o12, 'link'],
  [0o16, 'commit'],
] as const);

const refusal = (name: string, why: string): Error => new ManifestError([`${clip(name, 200)}: ${why}`]);

/** The entries of a tree: each is a mode, a name and an id. */
function* entriesOf(tree: Buffer, idBytes: number): Generator<TreeEntry> {
  for (let at = 0; at < tree.length;) {
    const [space, end] = [tree.indexOf(' ', at), tree.indexOf(0, at)];
    if (space < 0 || end < space || end - at > maxPathBytes)
      throw new Error('the server sent a damaged tree');
    const mode = parseInt(tree.toString('latin1', at, space), 8) >> 12;
    yield {
      type: typesByMode.get(mode as 0o04) ?? 'blob',
      path: tree.toString('utf8', space + 1, end),
      oid: tree.toString('hex', end + 1, (at = end + 1 + idBytes)),
    };
  }
}

export async function manifestsIn(
  pack: Pack,
  commit: string,
  path: string,
  recursive: boolean,
): Promise<RawFile[]> {
  /** The id on an object's first line, after `word`. */
  const pointer = async (id: string, word: string): Promise<string | undefined> =>
    new RegExp(`^${word} ([\\da-f]+)\\n`).exec((await pack.read(id))?.toString('latin1', 0, 72) ?? '')?.[1];
  // The hash may be that of an annotated tag.
  const root = (await pointer((await pointer(commit, 'object')) ?? commit, 'tree')) ?? '';
  if (!root) throw new Error(`${commit} is not a commit that the server sent`);
  const files: RawFile[] = [];
  const folders = new Map<string, Map<string, TreeEntry>>();
  const usage = new Usage();
  const kustomized = new Set<string>();
  let [entries, listed, bytes, walked] = [0, 0, 0, 0];

  function hold(size: number): void {
    if ((bytes += size) > maxMiB << 20) throw refusal(path, `it holds more than ${maxMiB} MiB of manifests`);
  }

  async function read(oid: string, name: string): Promise<Buffer> {
    const content = await pack.read(oid);
    if (!content) throw refusal(name, tooLarge);
    hold(content.length);
    return content;
  }

  async function folder(oid: string, name: string): Promise<Map<string, TreeEntry>> {
    let byName = folders.get(oid);
    if (byName) return byName;
    folders.set(oid, (byName = new Map<string, TreeEntry>()));
    for (const entry of entriesOf(await read(oid, name), pack.idBytes)) {
      // Those on the way to the path, or to a link's target, count here too.
      if (++listed > 2 * maxEntries)
        throw refusal(path, `it holds more than ${maxEntries} files and folders`);
      // Names that are not UTF-8 can decode to the same text, and one file would then hide the other.
      if (byName.has(entry.path) && (entry.type !== 'blob' || manifestName.test(entry.path)))
        throw refusal(posix.join(name, entry.path), 'two files have this name; name them in UTF-8');
      byName.set(entry.path, entry);
    }
    return byName;
  }

  /** Walks on from `from`, which is the entries from the root down. `name` is for messages. */
  async function walk(from: readonly TreeEntry[], route: string, name: string): Promise<TreeEntry[]> {
    const trail = [...from];
    const steps = route.split('/').reverse();
    let links = 0;
    for (let step; (step = steps.pop()) !== undefined;) {
      if (++walked > maxSteps) throw refusal(path, `its links take more than ${maxSteps} steps to follow`);
      if (step === '' || step === '.') continue;
      if (step === '..') {
        if (!trail.pop()) throw refusal(name, 'a link leaves the repository');
        continue;
      }
      const { oid, type } = trail.at(-1) ?? { oid: root, type: 'tree' };
      const entry = type === 'tree' ? (await folder(oid, name)).get(step) : undefined;
      if (!entry) throw refusal(name, 'there is no such file or folder in the repository');
      if (entry.type === 'commit') throw refusal(name, 'submodules are not fetched');
      if (entry.type === 'link') {
        const target = (await pack.read(entry.oid, maxPathBytes))?.toString();
        if (++links > maxLinks || target === undefined) throw refusal(name, 'its links do not end');
        if (target.startsWith('/')) throw refusal(name, 'a link leaves the repository');
        steps.push(...target.split('/').reverse());
      } else trail.push(entry);
    }
    return trail;
  }

  /** Gathers what the folder's kustomization lists, and says whether it has one. */
  async function gatherListed(trail: readonly TreeEntry[], oid: string, name: string): Promise<boolean> {
    const present = await folder(oid, name);
    for (const file of kustomizationNames.filter((each) => present.has(each))) {
      const place = posix.join(name, file);
      const reached = (await walk(trail, file, place)).at(-1);
      const resources = reached?.type === 'blob' && resourcesIn(place, await read(reached.oid, place), usage);
      if (!resources) continue;
      if (kustomized.has(oid)) throw refusal(place, 'its resources lead back to it');
      kustomized.add(oid);
      for (const resource of resources) {
        if (++entries > maxEntries) throw refusal(path, `it holds more than ${maxEntries} files and folders`);
        const child = posix.join(name, resource);
        await gather(await walk(trail, resource, child), child);
      }
      return kustomized.delete(oid);
    }
    return false;
  }

  async function gather(trail: readonly TreeEntry[], name: string): Promise<void> {
    const { oid, type } = trail.at(-1) ?? { oid: root, type: 'tree' };
    if (name.length > maxPathBytes) throw refusal(name, `its path is longer than ${maxPathBytes} characters`);
    hold(name.length);
    if (type === 'blob') return void files.push({ name, content: await read(oid, name) });
    if (await gatherListed(trail, oid, name)) return;
    for (const entry of (await folder(oid, name)).values()) {
      if (++entries > maxEntries) throw refusal(path, `it holds more than ${maxEntries} files and folders`);
      const child = name ? `${name}/${entry.path}` : entry.path;
      // .github and its like hold YAML that is no manifest.
      if (entry.path.startsWith('.')) continue;
      if (entry.type === 'tree') {
        if (recursive) await gather([...trail, entry], child);
      } else if (entry.type === 'link' || entry.type === 'commit') {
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
