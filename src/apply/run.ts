// What apply, diff and delete share: the connection, the options and the results so far.
import { setTimeout as sleep } from 'node:timers/promises';
import type { APIGroup } from 'kubernetes-types/meta/v1.js';
import pLimit from 'p-limit';
import type { Client } from '../client/client.js';
import type { Page } from '../client/collection.js';
import { discoverKinds } from '../client/discovery.js';
import { ignoring } from '../client/errors.js';
import type { Resource } from '../client/resource.js';
import type { Desired } from '../converge/desired.js';
import { explain } from '../converge/refusals.js';
import { ServerWriter, type Ref, type Writer } from '../converge/writer.js';
import type { Typed } from '../kube/groups.js';
import { describeObject, type Kind, type Live } from '../kube/kind.js';
import { placeOf } from '../manifests/errors.js';
import type { ReadOptions } from '../manifests/sources.js';
import { ApplyError } from './errors.js';
import type { ObjectResult } from './result.js';

export interface RunOptions extends ReadOptions {
  /** For objects that name none. @default - the client's */
  readonly namespace?: string;
  /** Refuses objects that name another namespace, as `kubectl -n` does. @default false */
  readonly enforceNamespace?: boolean;
  /** The server checks and answers as usual, and stores nothing. @default false */
  readonly dryRun?: boolean;
  /** How long all waiting may take together. @default 300000 */
  readonly timeoutMs?: number;
  /** The most requests at a time. @default 16 */
  readonly concurrency?: number;
  /** Called as each result is known. */
  readonly onResult?: (result: ObjectResult) => void;
  /** Called with what is being done now, such as `Waiting for Deployment shop/web`. */
  readonly onProgress?: (message: string) => void;
}

/** An object, and where it is in the API. */
export interface Target {
  readonly object: Desired;
  readonly kind: Kind;
  readonly file?: string;
  readonly line?: number;
}

export type Subject = Omit<Target, 'kind'>;

export function refOf({ kind, object }: Target): Ref {
  return { kind, metadata: object.metadata };
}

interface FirstPage {
  readonly byName: ReadonlyMap<string, Live>;
  readonly whole: boolean;
}

// From this many objects of one kind in one namespace, a list is cheaper than a request for each.
const listFrom = 4;

export class Run<Options extends RunOptions = RunOptions> {
  readonly results: ObjectResult[] = [];
  readonly namespace: string;
  readonly writer: Writer;
  private readonly discovered = new Map<string, Promise<Kind[]>>();
  private readonly positions = new Map<object, number>();
  private waitLeftMs: number;

  constructor(
    readonly client: Client,
    readonly options: Options,
  ) {
    const { namespace, timeoutMs = 300_000, concurrency = 1 } = options;
    if (!Number.isInteger(concurrency) || concurrency < 1) {
      throw new RangeError(`concurrency is ${concurrency}; use a whole number from 1`);
    }
    if (!(timeoutMs >= 0)) throw new RangeError(`timeoutMs is ${timeoutMs}; use 0 or more`);
    this.namespace = namespace || client.namespace;
    this.waitLeftMs = timeoutMs;
    this.writer = new ServerWriter(client, { dryRun: options.dryRun });
  }

  get failed(): boolean {
    return this.results.some(({ action }) => action === 'failed');
  }

  resource(kind: Kind, namespace = ''): Resource<Kind> {
    return this.client.resource(kind, namespace);
  }

  /** A target's kind was served when the run began, unless the run itself brings its CRD. It may also delete that. */
  find(target: Target): Promise<Live | undefined> {
    return this.writer.find(refOf(target), this.options.signal).catch(ignoring('NotFound'));
  }

  /** A discovery or OpenAPI document. Undefined when there is none at `path`. */
  get<T>(path: string): Promise<T | undefined> {
    return this.client.request<T>({ path, signal: this.options.signal }).catch(ignoring('NotFound'));
  }

  /** A way to read each of `targets` once, which lists them where that takes fewer requests. */
  reader(targets: readonly Target[]): (target: Target) => Promise<Live | undefined> {
    const keyOf = ({ kind, object }: Target): string =>
      `${kind.apiVersion} ${kind.plural} ${object.metadata.namespace}`;
    const counts = new Map<string, number>();
    for (const target of targets) counts.set(keyOf(target), (counts.get(keyOf(target)) ?? 0) + 1);
    const lists = new Map<string, Promise<FirstPage | undefined>>();
    return async (target) => {
      const key = keyOf(target);
      const count = counts.get(key) ?? 0;
      const { name, namespace } = target.object.metadata;
      if (count >= listFrom && !lists.has(key)) {
        // One bounded page: the namespace may hold far more than is wanted, and listing may be forbidden.
        lists.set(
          key,
          this.firstPage(target.kind, namespace, count * 4).catch(() => undefined),
        );
      }
      const list = await lists.get(key);
      return list?.byName.get(name) ?? (list?.whole ? undefined : this.find(target));
    };
  }

  private async firstPage(kind: Kind, namespace: string | undefined, pageSize: number): Promise<FirstPage> {
    const first = await this.resource(kind, namespace)
      .pages({ pageSize, signal: this.options.signal })
      .next();
    const { items, more } = first.value as Page<Live>;
    return { byName: new Map(items.map((item) => [item.metadata.name, item])), whole: !more };
  }

  /** The descriptor of a kind, if the server serves it. Answers are kept until `rediscover`. */
  async kindOf({ apiVersion, kind }: Typed): Promise<Kind | undefined> {
    let kinds = this.discovered.get(apiVersion);
    if (!kinds) {
      kinds = discoverKinds(this.client.transport, apiVersion, this.options.signal);
      this.discovered.set(apiVersion, kinds);
    }
    return (await kinds).find((each) => each.kind === kind);
  }

  /** `Deployment.apps` in any version that is served. */
  async findKind(groupKind: string): Promise<Kind | undefined> {
    const [kind = '', ...rest] = groupKind.split('.');
    if (rest.length === 0) return this.kindOf({ apiVersion: 'v1', kind });
    const group = await this.get<APIGroup>(`/apis/${encodeURIComponent(rest.join('.'))}`);
    for (const { groupVersion } of group?.versions ?? []) {
      const found = await this.kindOf({ apiVersion: groupVersion, kind });
      if (found) return found;
    }
    return undefined;
  }

  rediscover(apiVersion: string): void {
    this.discovered.delete(apiVersion);
  }

  /** Works on several at a time. One that throws is reported as failed, and the rest go on. */
  async each<T extends Subject>(items: readonly T[], work: (item: T) => Promise<void>): Promise<void> {
    const { concurrency = 16, signal } = this.options;
    await pLimit(concurrency).map(items, async (item) => {
      if (signal?.aborted) return;
      await work(item).catch((error: unknown) => signal?.aborted || this.fail(item, error));
    });
    signal?.throwIfAborted();
  }

  /** Polls until `whyNot` gives no reason for any target. At the timeout, each target that has one fails with it. */
  async until<T extends Target>(
    targets: readonly T[],
    whyNot: (target: T, live: Live | undefined) => Promise<string | undefined> | string | undefined,
  ): Promise<void> {
    const deadline = Date.now() + this.waitLeftMs;
    for (let pause = 20; targets.length > 0; pause = Math.min(pause * 1.5, 1000)) {
      const read = this.reader(targets);
      const waiting = new Map<T, string>();
      await this.each(targets, async (target) => {
        const why = await whyNot(target, await read(target));
        if (why) waiting.set(target, why);
      });
      targets = [...waiting.keys()];
      const [first] = targets;
      if (!first) break;
      if (Date.now() >= deadline) {
        for (const [target, why] of waiting) this.fail(target, `timed out: ${why}`);
        break;
      }
      const others = targets.length > 1 ? ` and ${targets.length - 1} more` : '';
      this.options.onProgress?.(`Waiting for ${describeObject(first.object)}${others}`);
      await sleep(pause, null, { signal: this.options.signal });
    }
    this.waitLeftMs = Math.min(this.waitLeftMs, Math.max(deadline - Date.now(), 0));
  }

  /** Records a result. A later one for the same subject, such as a failed wait, takes its place. */
  report(subject: Subject, action: ObjectResult['action'], message?: string): void {
    const { apiVersion, kind, metadata } = subject.object;
    const { name, namespace } = metadata;
    const result = {
      apiVersion,
      kind,
      ...(namespace && { namespace }),
      name,
      action,
      ...(message && { message }),
    };
    const index = this.positions.get(subject.object) ?? this.results.length;
    this.positions.set(subject.object, index);
    this.results[index] = result;
    this.options.onResult?.(result);
  }

  actionOf({ object }: Subject): ObjectResult['action'] | undefined {
    return this.results[this.positions.get(object) ?? -1]?.action;
  }

  fail(subject: Subject, error: unknown): void {
    const { object, file, line } = subject;
    const place = file && line ? `${placeOf({ file, line })}: ` : '';
    this.report(subject, 'failed', `${place}${describeObject(object)}: ${explain(error, object)}`);
  }

  finish(): ObjectResult[] {
    if (this.failed) throw new ApplyError(this.results);
    return this.results;
  }
}
