import { setTimeout as sleep } from 'node:timers/promises';
import type { Client } from '../client/client.js';
import { isApiError } from '../client/errors.js';
import { toApplied, withoutStringData } from '../converge/desired.js';
import { applyOrder, inStages } from '../converge/order.js';
import { validateAsNew } from '../converge/recreate.js';
import { conflictsOf } from '../converge/refusals.js';
import { groupKindOf } from '../kube/groups.js';
import { describeObject, type Live } from '../kube/kind.js';
import { ManifestError, placeOf } from '../manifests/errors.js';
import { identityOf } from '../manifests/objects.js';
import { readManifests, type Source } from '../manifests/read.js';
import { ApplySet } from './apply-set.js';
import { checkOptions, managerOf, type ApplyOptions } from './options.js';
import { prune } from './prune.js';
import { kindsDefinedBy, resolve } from './resolve.js';
import type { ObjectResult } from './result.js';
import { Run, type Target } from './run.js';
import { waitUntilReady, waitUntilServed, type Version } from './wait.js';
import { write, type Effect } from './write.js';

/**
 * Applies the objects, each after those that it depends on. Rejects with a ManifestError before any write if the
 * input is at fault, and with an ApplyError, which holds every result, if any object fails.
 */
export async function apply(
  client: Client,
  source: Source,
  options: ApplyOptions = {},
): Promise<ObjectResult[]> {
  const run = new Run(client, options);
  await new Applier(run).apply(source);
  return run.finish();
}

// How long to give the server to catch up with something that this run has just written.
const catchUpMs = [50, 150, 400, 900, 1500];

export class Applier {
  private readonly set?: ApplySet;
  /** The kinds whose CRD this run has changed, and the names of the objects that it has created. */
  private readonly freshKinds = new Set<string>();
  private readonly freshNames = new Set<string>();
  /** The version of each object once it was applied. */
  private readonly versions = new Map<Target, Version>();

  constructor(
    private readonly run: Run<ApplyOptions>,
    private readonly onChange?: (target: Target, change: Effect) => void,
  ) {
    checkOptions(run.options);
    const { applySet } = run.options;
    if (applySet !== undefined) this.set = new ApplySet(run, applySet);
  }

  async apply(source: Source): Promise<void> {
    const { run, set } = this;
    const { dryRun, wait } = run.options;
    const entries = await readManifests(source, run.options);
    if (entries.length === 0) {
      const hint = run.options.recursive ? '' : '; folders within a folder are read only with -R';
      throw new ManifestError([`The input holds no objects${hint}`]);
    }
    const resolved = await resolve(run, entries);
    const targets = resolved.targets.map((target) => set?.asMember(target) ?? target);
    for (const subject of resolved.unknown) {
      const { apiVersion, kind } = subject.object;
      run.fail(
        subject,
        subject.error ?? `the cluster serves no ${kind} in ${apiVersion}; check both, or install its CRD`,
      );
    }
    if (set && !(await this.record(set, targets))) return;

    for (const stage of inStages(
      targets.filter((each) => !run.actionOf(each)),
      applyOrder,
    )) {
      await this.applyAll(stage, targets.length);
      if (!dryRun) await waitUntilServed(run, stage);
    }
    // Even a write that failed may have been stored.
    if (set && !dryRun && targets.some((each) => run.actionOf(each) !== 'unchanged'))
      await run.each([set.parent], () =>
        set.widen(
          targets.map(({ object }) => object),
          { written: true },
        ),
      );
    if (wait && !dryRun)
      await waitUntilReady(
        run,
        targets.filter((each) => run.actionOf(each) !== 'failed'),
        this.versions,
      );
    if (!set || !run.options.prune) return;
    if (run.failed) return run.options.onWarning?.('Nothing was pruned, because not everything was applied');
    await run.each([set.parent], async () => {
      for (const member of await prune(run, set, targets))
        this.onChange?.(member, { action: 'pruned', before: member.object });
    });
  }

  /** Widens the set's record, and says whether that worked. */
  private async record(set: ApplySet, targets: readonly Target[]): Promise<boolean> {
    const { run } = this;
    const clash = targets.find(({ object }) => identityOf(object) === identityOf(set.parent.object));
    if (clash) {
      const place = placeOf({ file: 'The input', ...clash });
      throw new ManifestError([
        `${place}: ${describeObject(clash.object)} is the ApplySet itself; rename one`,
      ]);
    }
    // The record cannot be written before its own namespace, which is never pruned.
    const home = targets.filter(
      ({ object }) => groupKindOf(object) === 'Namespace' && object.metadata.name === set.namespace,
    );
    await this.applyAll(home, targets.length);
    await run.each([set.parent], () => set.widen(targets.map(({ object }) => object)));
    return run.actionOf(set.parent) !== 'failed';
  }

  private async applyAll(targets: readonly Target[], total: number): Promise<void> {
    const { run } = this;
    const read = run.reader(targets);
    await run.each(targets, async (target) => {
      const before = await read(target);
      if (before && this.set?.isInAnotherSet(before)) {
        run.options.onWarning?.(`${describeObject(before)} was part of another ApplySet`);
      }
      const change = await this.applyOne(target, before);
      if (!change) return;
      const { resourceVersion, generation } = change.after?.metadata ?? {};
      this.versions.set(target, { resourceVersion, generation });
      if (change.action === 'created') this.freshNames.add(target.object.metadata.name);
      if (change.action !== 'unchanged')
        for (const kind of kindsDefinedBy(target.object)) this.freshKinds.add(groupKindOf(kind));
      run.report(target, change.action, change.message);
      this.onChange?.(target, change);
      run.options.onProgress?.(`${Math.min(run.results.length, total)} of ${total} objects`);
    });
  }

  private async applyOne(
    target: Target,
    before: Live | undefined,
  ): Promise<(Effect & { message?: string }) | undefined> {
    const { dryRun, signal } = this.run.options;
    for (let attempt = 0; ; attempt++) {
      try {
        return await write(this.run, target, before);
      } catch (error) {
        if (!this.isTooEarly(target, error) || attempt === catchUpMs.length) throw error;
        if (dryRun) {
          await this.validateElsewhere(target);
          const object = withoutStringData(target.object);
          const after = { ...before, ...object, metadata: { ...before?.metadata, ...object.metadata } };
          const message = 'not fully checked: it needs an object that a dry run does not store';
          return { action: before ? 'configured' : 'created', before, after, message };
        }
        await sleep(catchUpMs[attempt], null, { signal });
      }
    }
  }

  /** An object whose namespace does not exist yet can still have its fields validated in one that does. */
  private async validateElsewhere(target: Target): Promise<void> {
    const { metadata } = target.object;
    if (!this.freshNames.has(metadata.namespace ?? '') || this.freshKinds.has(groupKindOf(target.kind)))
      return;
    const object = { ...target.object, metadata: { ...metadata, namespace: 'default' } };
    const { writer, options } = this.run;
    const create = {
      verb: 'create',
      kind: target.kind,
      metadata: object.metadata,
      manager: managerOf(options),
    } as const;
    await validateAsNew(
      writer,
      { ...create, object: toApplied(object, undefined, () => undefined) },
      options.signal,
    ).catch((error: unknown) => {
      // Any other refusal may be about that namespace.
      if (isApiError(error, 'Invalid') && error.status.details?.causes?.some(({ field }) => field))
        throw error;
    });
  }

  /** Whether the server may have refused only because it does not see what this run wrote before. */
  private isTooEarly({ kind, object }: Target, error: unknown): boolean {
    if (!isApiError(error) || conflictsOf(error).length > 0) return false;
    const missing = /"([^"]+)" not found|with name (\S+) was found/.exec(error.message);
    const name = missing?.[1] ?? missing?.[2];
    if (name === undefined) return this.freshKinds.has(groupKindOf(kind)) && error.reason !== 'Forbidden';
    // A controller adds the ServiceAccount "default" to each new namespace.
    return this.freshNames.has(name === 'default' ? (object.metadata.namespace ?? name) : name);
  }
}
