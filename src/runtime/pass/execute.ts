// Carries out the plan's actions, and adds what comes of each to what is observed. Only this stage writes children.
import pLimit from 'p-limit';
import type { Client } from '../../client/client.js';
import { isApiError, isTransient } from '../../client/errors.js';
import type { Log } from '../../controller/define.js';
import { creatorOf, hashAnnotation } from '../../controller/ownership.js';
import type { JobRecords } from '../../controller/records.js';
import { appliedRecordOf } from '../../converge/applied-record.js';
import { converge } from '../../converge/converge.js';
import { rivalsOf } from '../../converge/drift.js';
import type { HarmlessChanges } from '../../converge/harmless-changes.js';
import { invalidFields, isNamespaceTerminating } from '../../converge/refusals.js';
import { VolumeFinder } from '../../converge/volumes.js';
import { describeObject, nameOf, type Live } from '../../kube/kind.js';
import type { Correction, Corrections } from './corrections.js';
import type { Inspector } from './evidence.js';
import type { Memory } from './memory.js';
import type { Observer } from './observe.js';
import type { OwnResource } from './own-resource.js';
import { refused } from './plan/child.js';
import { recordedJobs } from './plan/jobs.js';
import type { Action, Observation, PlanInput } from './plan/types.js';
import { healthOf } from './pod-health.js';
import { pollMs, resultOfError, stale, type PassResult } from './result.js';
import type { Events } from './services.js';
import type { PassWriter } from './writer.js';

type Of<Do> = Extract<Action, { do: Do }>;

export interface Tools {
  readonly self: Pick<OwnResource, 'kind' | 'live'>;
  readonly observer: Observer;
  readonly inspector: Inspector;
  readonly writer: PassWriter;
  /** Undefined with no cluster, where there is no volume to lose. */
  readonly client: Client | undefined;
  readonly harmless: HarmlessChanges;
  readonly corrections: Corrections;
  readonly memory: Memory;
  readonly events: Events;
  readonly log: Log;
  readonly signal: AbortSignal;
  storeJobRecords(jobs: JobRecords): Promise<void>;
}

const requestsAtOnce = 8;
/** Of one child in one pass. A write that loses a race is planned again, and a recreated Job takes three. */
const maxWrites = 5;

export class Executor {
  private readonly writes = new Map<string, number>();
  /** Shared by the actions of one plan. */
  private volumes?: VolumeFinder;

  constructor(
    private readonly planInput: PlanInput,
    private readonly tools: Tools,
  ) {}

  /** Runs each plan that `next` gives until one is empty. Resolves to a result only if the pass must stop. */
  async run(next: () => Action[]): Promise<PassResult | undefined> {
    const { observed } = this.planInput;
    const { self, writer } = this.tools;
    for (;;) {
      observed.latest = writer.newerThan(self.kind, self.live);
      const actions = next();
      if (actions.length === 0) return undefined;
      const records = actions.filter((action) => action.do === 'record');
      if (records.length > 0) await this.record(records);
      const limit = actions.length > requestsAtOnce ? pLimit(requestsAtOnce) : undefined;
      let stop: PassResult | undefined;
      const attempt = async (action: Action): Promise<void> => {
        const result =
          stop ?? (await this.execute(action).catch((error: unknown) => this.failed(action, error)));
        stop ??= result;
      };
      await Promise.all(actions.map((action) => (limit ? limit(attempt, action) : attempt(action))));
      if (stop) return stop;
      observed.now = Date.now();
      this.volumes = undefined;
    }
  }

  /** Remembers which Jobs' ends are on record, to tell a record that was removed from one that is yet to be made. */
  noteRecordedJobs(): void {
    for (const [id, uid] of recordedJobs(this.planInput))
      (this.tools.memory.recordedJobs ??= new Map()).set(id, uid);
  }

  private async execute(action: Action): Promise<PassResult | undefined> {
    const { id } = action;
    const { observed } = this.planInput;
    const { observer, inspector, client, signal } = this.tools;
    switch (action.do) {
      case 'stop':
        return action.result;
      case 'record':
        return undefined;
      case 'conclude':
        return void observed.outcomes.set(id, action.outcome);
      case 'read':
        return void observed.objects.set(id, await observer.lookUp(action));
      case 'read config':
        return void observed.configs.set(id, await inspector.config(action.reference, action.namespace));
      case 'find volumes':
        this.volumes ??= client && new VolumeFinder(client, signal);
        return void observed.volumes.set(id, (await this.volumes?.find(action.live)) ?? false);
      case 'confirm owner':
        return this.confirmOwner(id);
      case 'none':
        return this.inspect(action);
      case 'apply':
        return this.apply(action);
      case 'keep':
        return this.keep(action);
      case 'delete':
        return this.delete(action);
    }
  }

  /** The server's refusal of one child holds up only that child. A race or an outage ends the pass. */
  private failed(action: Action, error: unknown): PassResult | undefined {
    const result = resultOfError(error);
    // A 500 is what an admission webhook for just this kind gives when it is down.
    const isRefusal = isApiError(error) && !result.raced && (error.code === 500 || !isTransient(error));
    const { outcomes, configs } = this.planInput.observed;
    if (!isRefusal) return result;
    const cause = {
      code: 'ReconcileError',
      object: action.do === 'apply' ? nameOf(action.child.object) : undefined,
    } as const;
    if (action.do === 'read config') configs.set(action.id, { is: 'unknown', result });
    else outcomes.set(action.id, { is: 'blocked', result: { ...result, cause } });
    return undefined;
  }

  private async record(actions: readonly Of<'record'>[]): Promise<void> {
    const { observed, owner } = this.planInput;
    const all = [observed.jobs, ...actions.map(({ jobs }) => jobs)].reduce((a, b) => ({ ...a, ...b }));
    const jobs = Object.fromEntries(
      Object.entries(all).filter((entry): entry is [string, string] => entry[1] !== null),
    );
    if (!owner.preview) await this.tools.storeJobRecords(jobs);
    // Once `kubectl replace` has dropped them all, nothing shows that one was removed on purpose before.
    const restored = Object.keys(observed.jobs).filter((name) => !owner.self.metadata.annotations?.[name]);
    if (!observed.jobsStored && restored.length > 0) {
      const message = `Restored ${restored.join(', ')} from status. If one was removed to run its Job again, remove it again`;
      this.tools.events.record(owner.self, 'Normal', 'JobRecordRestored', message);
    }
    Object.assign(observed, { jobs, jobsStored: true });
    this.noteRecordedJobs();
  }

  /**
   * `--cascade=orphan` strips the children's owner references, and the cache may see that before the resource's
   * deletion. Putting one back would have the garbage collector delete the child.
   */
  private async confirmOwner(id: string): Promise<PassResult | undefined> {
    const { owner, observed } = this.planInput;
    const { metadata } = owner.self;
    const now = await this.tools.writer.find({ kind: this.tools.self.kind, metadata });
    if (now?.metadata.uid !== metadata.uid || now.metadata.deletionTimestamp)
      return stale(`${describeObject(owner.self)} is being deleted`);
    observed.objects.set(id, { ...(observed.objects.get(id) as Observation), ownerConfirmed: true });
    return undefined;
  }

  private async inspect({ id, kind, live }: Of<'none'>): Promise<undefined> {
    const { observed } = this.planInput;
    if (live.kind === 'Namespace' && live.metadata.deletionTimestamp)
      observed.terminating.add(live.metadata.name);
    const evidence = await this.tools.inspector.thorough(kind, live);
    observed.outcomes.set(id, {
      is: 'written',
      live,
      evidence,
      health: healthOf(live, evidence, Date.now()),
    });
  }

  private async apply(action: Of<'apply'>): Promise<PassResult | undefined> {
    const { id, child, step, policy } = action;
    const { observed, owner } = this.planInput;
    const { observer, corrections, writer, memory } = this.tools;
    const { metadata } = step.object;
    const ref = { kind: child.kind, metadata };
    const { live } = observed.objects.get(id) as Observation;
    if (observed.terminating.has(metadata.namespace ?? '')) return undefined;
    const count = (this.writes.get(id) ?? 0) + 1;
    if (count > maxWrites) return stale(`${describeObject(step.object)} keeps changing during the pass`);
    this.writes.set(id, count);

    const isOurs = (name: string): boolean => name === owner.manager || name === creatorOf(owner.manager);
    const correction: Correction = {
      ref,
      change: metadata.annotations?.[hashAnnotation] ?? '',
      before: live,
      isNew: live && !policy.wasApplied,
      undone: live ? 'changed back' : 'deleted',
      rivals: async () => rivalsOf(step.object, await writer.find(ref), isOurs),
    };
    try {
      if (!live && !memory.deleted?.has(id)) return void (await this.write(action));
      const contested = await corrections.attempt(correction, () => this.write(action));
      if (contested) observed.outcomes.set(id, { is: 'blocked', result: contested });
    } catch (error) {
      if (isNamespaceTerminating(error)) return void observed.terminating.add(metadata.namespace ?? '');
      const isReplaced = invalidFields(error).includes('metadata.uid');
      if (!isReplaced && !isApiError(error, 'Conflict', 'AlreadyExists')) throw error;
      const found = await observer.lookUp(ref);
      if (found.live?.metadata.resourceVersion === live?.metadata.resourceVersion) throw error;
      observed.objects.set(id, found);
    }
    return undefined;
  }

  /** Resolves to the child as the write has left it. */
  private async write({ id, child, step, policy, why }: Of<'apply'>): Promise<Live | undefined> {
    const { observed, owner } = this.planInput;
    const { client, memory, log, signal } = this.tools;
    const { kind, generated } = child;
    const { object } = step;
    const { live, from } = observed.objects.get(id) as Observation;
    const writer = this.tools.writer.because(why);
    const wrote = (after: Live | undefined): Live | undefined => {
      observed.objects.set(id, { kind, live: after, entries: [], from: 'write' });
      return after;
    };
    // A dry run has not really freed the name.
    if (!live && from === 'write' && !writer.stores) return wrote(object as Live);

    for (const warning of step.warnings) log.warn(`${describeObject(object)}: ${warning}`);
    const result = await converge(step, {
      kind,
      live,
      policy,
      writer,
      harmless: this.tools.harmless,
      exclusive: true,
      irreplaceable: generated?.some(({ isNew }) => !isNew),
      holdsVolumes: async (each) => !!client && new VolumeFinder(client, signal).holdsVolumes(each),
    });
    const fields = { object: describeObject(object) };
    if (policy.isContested && appliedRecordOf(object).rewrites) {
      const message = `${fields.object} keeps losing a zero value or having a value respelled, as when a controller in Go updates it. That is accepted until its rendering changes`;
      this.tools.events.record(owner.self, 'Warning', 'RewriteAccepted', message);
    }
    switch (result.action) {
      case 'refuse': {
        // Our watches would not see the deletion of an object that lacks our label.
        const requeueMs = live && !owner.parent.isOperators(live) ? pollMs : undefined;
        observed.outcomes.set(id, { is: 'blocked', result: refused(object, result, requeueMs) });
        return live;
      }
      case 'deleted':
        log.info(fields, 'Deleted, to be created again');
        return wrote(result.lingering);
      case 'applied': {
        const { resourceVersion } = result.after.metadata;
        if (writer.stores && resourceVersion === live?.metadata.resourceVersion)
          (memory.unchanged ??= new Map()).set(id, resourceVersion);
        else
          log.info(
            fields,
            !live ? 'Created' : policy.adopt ? 'Adopted' : policy.wasApplied ? 'Corrected drift' : 'Updated',
          );
        return wrote(result.after);
      }
    }
  }

  private async keep({ id, kind, live: { metadata }, annotations, outcome }: Of<'keep'>): Promise<undefined> {
    const { owner, observed } = this.planInput;
    const merge = {
      metadata: { resourceVersion: metadata.resourceVersion, annotations, ownerReferences: null },
    };
    await this.tools.writer
      .because('no longer rendered')
      .send({ verb: 'patch', kind, metadata, manager: owner.manager, patch: { merge } });
    observed.outcomes.set(id, outcome);
  }

  private async delete({ id, kind, live, why }: Of<'delete'>): Promise<undefined> {
    const { owner, observed } = this.planInput;
    const { writer, events, log } = this.tools;
    // The version too, in case someone has just kept it, or a Pod has just become ready.
    const { uid, resourceVersion } = live.metadata;
    const lingering = await writer
      .because(why)
      .delete({ kind, metadata: live.metadata }, { uid, resourceVersion });
    observed.objects.set(id, { kind, live: lingering, entries: [], from: 'write' });
    if (why !== 'stuck on an old revision') return void log.info({ object: describeObject(live) }, 'Pruned');
    const message = `Deleted ${describeObject(live)}, which was not ready on an earlier revision and held up the rollout`;
    events.record(owner.self, 'Normal', 'PodReplaced', message);
    log.info(message);
  }
}
