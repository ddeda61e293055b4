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
import { load, type RawFile, type ReadOptions } from './sources.js';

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
    const name = `object ${++objects}`;
    const replacer = (key: string, value: unknown): unknown => {
      // JSON would write null, which unsets the field.
      if (typeof value === 'number' && !Number.isFinite(value)) problems.push(`${name}: ${key} is ${value}`);
      return value;
    };
    const document = { value: parse(stringify(object ?? null, { replacer })), lineOf: () => undefined };
    for (const entry of entriesOf(document, name, problems)) entries.push(entry);
  }

  function note(error: unknown): void {
    if (!(error instanceof ManifestError)) throw error;
    problems.push(...error.problems);
  }

  async function add(each: unknown): Promise<void> {
    if (each instanceof ManifestEntry) entries.push(each);
    else if (Array.isArray(each)) for (const item of each) await add(item).catch(note);
    else if (typeof each === 'string' || each instanceof URL) {
      for await (const file of load(each, options)) {
        await addFile(file).catch(note);
      }
    } else if (!isRecord(each)) addObject(each);
    // Constructs are known by their shape, so that cdk8s is never loaded for those who have none.
    else if (typeof each.toJson === 'function')
      withInnerCharts(each as unknown as Construct)
        .flatMap((construct) => construct.toJson())
        .forEach(addObject);
    else if ('kind' in each) addObject(each);
    // An app lists its inner charts too.
    else if ('charts' in each)
      (each.charts as Construct[]).flatMap((chart) => chart.toJson()).forEach(addObject);
    else if ('content' in each) await addFile(each as unknown as RawFile);
    else addObject(each);
  }

  await add([source]);
  const all = [...problems, ...repeats(entries)];
  if (all.length > 0) throw new ManifestError(all);
  return entries;
}

interface Construct {
  toJson(): unknown;
  readonly node?: { findAll(): Construct[] };
}

/** A chart's `toJson` leaves out the charts inside it. */
function withInnerCharts(construct: Construct): Construct[] {
  const isChart = (each: Construct): boolean => Symbol.for('cdk8s.Chart') in each;
  return isChart(construct) && construct.node ? construct.node.findAll().filter(isChart) : [construct];
}
