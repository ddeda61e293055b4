import type { Client } from '../client/client.js';
import { groupKindOf } from '../kube/groups.js';
import { splitApiVersion } from '../kube/kind.js';
import type { Source } from '../manifests/read.js';
import { appliedAnnotation, lastAppliedAnnotation } from '../kube/marks.js';
import { dig, isRecord, type Json } from '../util/json.js';
import { writeYaml } from '../util/yaml/write.js';
import { Applier } from './apply.js';
import { content } from './content.js';
import type { ApplyOptions } from './options.js';
import type { ObjectResult } from './result.js';
import { Run, type Target } from './run.js';
import type { Effect } from './write.js';

export type DiffOptions = Omit<ApplyOptions, 'dryRun' | 'wait' | 'timeoutMs'>;

/** What an apply would do to one object. */
export interface ObjectDiff extends ObjectResult {
  /** A unified diff of its YAML, with a Secret's values masked. Empty if there is no difference. */
  readonly diff: string;
}

/** What `apply` would change, from a dry run on the server. It fails as `apply` does. */
export async function diff(client: Client, source: Source, options: DiffOptions = {}): Promise<ObjectDiff[]> {
  const { results, finish } = await compare(client, source, options);
  finish();
  return results;
}

/** The differences that could be found. `finish` throws if some could not. */
export async function compare(
  client: Client,
  source: Source,
  options: DiffOptions,
): Promise<{ results: ObjectDiff[]; finish: () => void }> {
  const describe = await loadDiffer();
  const run = new Run(client, { ...options, dryRun: true });
  const diffs = new Map<string, string>();
  await new Applier(run, (target, change) => {
    if (change.action === 'unchanged') return;
    diffs.set(fileName({ ...target.object, ...target.object.metadata }), describe(target, change));
  }).apply(source);
  const results = run.results.map((result) => ({ ...result, diff: diffs.get(fileName(result)) ?? '' }));
  return { results, finish: () => void run.finish() };
}

/** Gives what makes the unified diff of one change. Only those who ask for one load the library. */
export async function loadDiffer(): Promise<(target: Target, change: Effect) => string> {
  const { createTwoFilesPatch, FILE_HEADERS_ONLY } = await import('diff');
  return (target, change) => {
    const [before, after] = texts(target, change);
    if (before === after) return '';
    const name = fileName({ ...target.object, ...target.object.metadata });
    const [from, to] = [`live/${name}`, `merged/${name}`];
    // Finding the shortest diff of two long and wholly different texts could take minutes.
    const settings = { context: 3, maxEditLength: 5000, headerOptions: FILE_HEADERS_ONLY };
    const patch =
      before && after && createTwoFilesPatch(from, to, before, after, undefined, undefined, settings);
    return patch || `--- ${from}\n+++ ${to}\n${wholeHunk(before, after)}`;
  };
}

/** As kubectl names them: `apps.v1.Deployment.shop.web`. */
function fileName({ apiVersion, kind, namespace = '', name }: Omit<ObjectResult, 'action'>): string {
  const { group, version } = splitApiVersion(apiVersion);
  return [...(group ? [group] : []), version, kind, namespace, name].join('.');
}

function wholeHunk(before: string, after: string): string {
  const marked = (text: string, sign: string): string[] =>
    text
      .split('\n')
      .slice(0, -1)
      .map((line) => `${sign}${line}\n`);
  const range = ({ length }: string[]): string => `${Math.min(length, 1)},${length}`;
  const [removed, added] = [marked(before, '-'), marked(after, '+')];
  return `@@ -${range(removed)} +${range(added)} @@\n${removed.join('')}${added.join('')}`;
}

function texts(target: Target, { before, after }: Effect): [string, string] {
  const text = (object: Effect['after'], other: Effect['after'], side: string): string => {
    if (!object) return '';
    // The annotation repeats the whole object, with a Secret's values. A dry run invents a uid and a time.
    const { uid, creationTimestamp, annotations, ...rest } = object.metadata;
    const metadata = { ...rest, annotations: { ...annotations } };
    delete metadata.annotations[lastAppliedAnnotation];
    delete metadata.annotations[appliedAnnotation];
    const shown: Json = content({ ...object, metadata }, after && target);
    if (groupKindOf(object) === 'Secret' && isRecord(shown.data)) {
      const mask = ([key, value]: [string, unknown]): [string, string] => [
        key,
        (dig(other, 'data', key) ?? value) === value ? '***' : `*** (${side})`,
      ];
      shown.data = Object.fromEntries(Object.entries(shown.data).map(mask));
    }
    if (groupKindOf(object) === 'Secret') {
      // Where the server could not check, a misspelt field may hold the values.
      const known = ['apiVersion', 'kind', 'metadata', 'type', 'immutable', 'data'];
      for (const field of Object.keys(shown)) if (!known.includes(field)) shown[field] = '***';
    }
    return writeYaml(shown, { sortMapEntries: true, indentSeq: false });
  };
  return [text(before, after, 'before'), text(after, before, 'after')];
}
