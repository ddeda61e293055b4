import { isUtf8 } from 'node:buffer';
import { setImmediate } from 'node:timers/promises';
import { parse, stringify } from '../util/exact-json.js';
import { isRecord } from '../util/json.js';
import { decodeText } from '../util/text.js';
import { Usage } from '../util/yaml/limits.js';
import { parseDocuments } from './documents.js';
import { ManifestError } from './errors.js';
import { limits, tooLarge } from './limits.js';
import { entriesOf, ManifestEntry, repeats } from './objects.js';
import { load, type RawFile } from './sources.js';

/**
 * Where objects come from: a file, a folder, a URL or `-` for standard input; YAML or JSON in memory; an object;
 * a cdk8s chart, API object or app; what `readManifests` gave; or a list of these.
 */
export type Source =
  | string
  | URL
  | { readonly name: string; readonly content: string | Uint8Array }
  | { readonly apiVersion: string; readonly kind: string; readonly metadata?: object }
  | { readonly apiVersion: string; readonly kind: string; readonly [field: string]: unknown }
  | { toJson(): unknown }
  | { readonly charts: readonly { toJson(): unknown }[] }
  | ManifestEntry
  | readonly Source[];

export interface ReadOptions {
  /** Reads the folders within a folder too. @default false */
  readonly recursive?: boolean;
  /** Told of what does not stop the work, but may surprise. */
  readonly onWarning?: (message: string) => void;
  readonly signal?: AbortSignal;
}

/** Reads objects as kubectl would. Rejects with a ManifestError that names the file and line of each fault. */
export async function readManifests(source: Source, options: ReadOptions = {}): Promise<ManifestEntry[]> {
  const entries: ManifestEntry[] = [];
  const problems: string[] = [];
  const usage = new Usage();
  let objects = 0;

  async function addFile({ name, content }: RawFile): Promise<void> {
    if (usage.excess || problems.length >= limits.problems) return;
    if (Buffer.byteLength(content) > limits.bytes) throw new ManifestError([`${name}: ${tooLarge}`]);
    const text = typeof content === 'string' ? content : decodeText(content);
    for (const document of parseDocuments(text, name, usage)) {
      if (document.value === null) continue;
      for (const entry of entriesOf(document, name, problems)) entries.push(entry);
      // A service goes on answering its probes while it reads a large repository.
      await setImmediate();
    }
    if (typeof content !== 'string' && text.includes('\ufffd') && !isUtf8(content)) {
      options.onWarning?.(`${name} is not UTF-8, so some characters became U+FFFD; save it as UTF-8`);
    }
  }

  function addObject(object: unknown): void {
    const document = { value: parse(stringify(object ?? null)), lineOf: () => undefined };
    for (const entry of entriesOf(document, `object ${++objects}`, problems)) entries.push(entry);
  }

  function note(error: unknown): void {
    if (!(error instanceof ManifestError)) throw error;
    problems.push(...error.problems);
  }

  async function add(each: unknown): Promise<void> {
    if (each instanceof ManifestEntry) entries.push(each);
    else if (Array.isArray(each)) for (const item of each) await add(item).catch(note);
    else if (typeof each === 'string' || each instanceof URL) {
      for await (const file of load(each, options.recursive ?? false, options.signal)) {
        await addFile(file).catch(note);
      }
    } else if (!isRecord(each)) addObject(each);
    // Constructs are known by their shape, so that cdk8s is never loaded for those who have none.
    else if (typeof each.toJson === 'function')
      [(each as { toJson(): unknown }).toJson()].flat().forEach(addObject);
    else if ('kind' in each) addObject(each);
    else if ('charts' in each) await add(each.charts);
    else if ('content' in each) await addFile(each as unknown as RawFile);
    else addObject(each);
  }

  await add([source]);
  const all = [...problems, ...repeats(entries)];
  if (all.length > 0) throw new ManifestError(all);
  return entries;
}
