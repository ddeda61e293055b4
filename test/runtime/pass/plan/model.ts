// A cluster and an operator in memory, whose only real parts are the plan and the Job records.
import {
  ConfigMap,
  Deployment,
  Job,
  PersistentVolumeClaim,
  Secret,
  StatefulSet,
  type Kind,
} from 'cdk8s-operator-kit';
import { jobAnnotationsFor, jobRecordsOf } from '../../../../src/controller/records.js';
import { mergePatched } from '../../../../src/converge/offline.js';
import { diagnose } from '../../../../src/kube/rollout.js';
import { planJobRecords, recordedJobs } from '../../../../src/runtime/pass/plan/jobs.js';
import { plan } from '../../../../src/runtime/pass/plan/plan.js';
import type { Action, PlanInput } from '../../../../src/runtime/pass/plan/types.js';
import { stale } from '../../../../src/runtime/pass/result.js';
import { child, pod, renderingOf, resource, planInputOf } from './plan-input.js';

export const paused = 'opkit.dev/paused';
export const secretId = child(Secret, 'login').id;
const kinds = new Map<string, Kind>(
  [ConfigMap, Deployment, Job, PersistentVolumeClaim, Secret, StatefulSet].map((kind) => [kind.kind, kind]),
);

const renderings = [1, 2, 3].map((version) => {
  const job = child(Job, `migrate-${version}`, {
    spec: { ...pod({}, `app:${version}`).spec, ttlSecondsAfterFinished: 0 },
  });
  const set = child(StatefulSet, 'cache', {
    spec: { persistentVolumeClaimRetentionPolicy: { whenDeleted: 'Delete' } },
  });
  return [
    ...[
      job,
      child(ConfigMap, `config-${version}`),
      child(Deployment, 'web', pod({}, `app:${version}`), [job]),
    ],
    ...(version === 1 ? [set, child(PersistentVolumeClaim, 'data')] : []),
  ];
});

const render = memoize((version: number, password: string, isNew: boolean) => {
  const generated = [{ key: 'password', text: password, isNew }];
  const children = [
    { ...child(Secret, 'login', { data: { password } }), generated },
    ...renderings[version - 1]!,
  ];
  return { children, rendering: renderingOf(children) };
});

function memoize<Args extends unknown[], T>(make: (...args: Args) => T) {
  const made = new Map<string, T>();
  return (...args: Args) => made.get(args.join()) ?? made.set(args.join(), make(...args)).get(args.join())!;
}

const emptyMemory = () => ({
  deleted: new Map<string, any>(),
  recordedJobs: new Map<string, string>(),
  unchanged: new Map<string, string>(),
});

export class Model {
  readonly server = new Map<string, any>();
  self: any = { ...resource({ generation: 1 }), spec: { version: 1 } };
  private cache = new Map<string, any>();
  cachedSelf: any = this.self;
  private memory = emptyMemory();
  private pass?: Generator<void, boolean>;
  private serial = 10;
  /** As in the real loop, a pass runs only for a change that a watch has told of, or as a retry. */
  private queued = true;
  /** Why the last pass found a child stuck. */
  stuck?: string;

  /** @param onWrite hears of each write of a child, before it is stored */
  constructor(
    private readonly onWrite: (before: any, after: any, self: any) => void,
    private readonly onPlan: (actions: Action[], self: any) => void,
  ) {}

  next(): string {
    return String(++this.serial);
  }

  /** A merge patch by anyone. */
  patched(object: any, patch: object) {
    return mergePatched(object, { ...patch, metadata: { resourceVersion: this.next() } }) as any;
  }

  patchSelf(patch: any) {
    const metadata = { ...patch.metadata, resourceVersion: this.next() };
    return (this.self = JSON.parse(JSON.stringify(mergePatched(this.self, { ...patch, metadata }))));
  }

  /** A watch tells of a deletion with the object's last state. */
  private readonly deletions: [string, any][] = [];

  remove(id: string) {
    const last = this.server.get(id);
    this.deletions.push([id, { ...last, metadata: { ...last.metadata, deletionTimestamp: 'now' } }]);
    this.server.delete(id);
  }

  syncChildren() {
    for (const [id, last] of this.deletions.splice(0)) this.noteDeleted(id, last);
    this.fillCache();
  }

  private noteDeleted(id: string, last: any) {
    this.memory.deleted.set(id, last);
    this.queued = true;
  }

  private fillCache() {
    for (const [id, live] of this.server) this.queued ||= this.cache.get(id) !== live;
    this.cache = new Map(this.server);
  }

  /** A list shows only that an object is gone, and not how it ended. */
  relist() {
    this.deletions.length = 0;
    for (const [id, last] of this.cache) if (!this.server.has(id)) this.noteDeleted(id, last);
    this.fillCache();
  }

  syncSelf() {
    if (this.cachedSelf.metadata.uid !== this.self.metadata.uid) {
      this.memory = emptyMemory();
      this.pass = undefined;
    }
    this.queued ||= this.cachedSelf !== this.self;
    this.cachedSelf = this.self;
  }

  restart() {
    this.pass = undefined;
    this.syncChildren();
    this.syncSelf();
    this.memory = emptyMemory();
    this.queued = true;
  }

  /** Sends one request. False when that has ended a pass. */
  step(): boolean {
    // The loop reads the resource again when a child has gone.
    if (!this.pass && this.memory.deleted.size > 0) this.syncSelf();
    if (!this.pass && !this.queued) return false;
    this.pass ??= this.runAndForget();
    const { done, value: succeeded } = this.pass.next();
    if (!done) return true;
    this.queued ||= !succeeded;
    this.pass = undefined;
    return false;
  }

  private *runAndForget(): Generator<void, boolean> {
    const { deleted, recordedJobs } = this.memory;
    const dealtWith = [...deleted];
    this.queued = false;
    if (!(yield* this.run())) return false;
    for (const [id, last] of dealtWith) {
      if (deleted.get(id) !== last) continue;
      deleted.delete(id);
      if (recordedJobs.get(id) === last.metadata.uid) recordedJobs.delete(id);
    }
    return true;
  }

  private *run(): Generator<void, boolean> {
    const self = this.cachedSelf;
    const jobs = jobRecordsOf('apps', self);
    const input = planInputOf(self, { jobs, memory: this.memory });
    input.observed.jobsStored = !jobAnnotationsFor('apps', self, jobs);
    const own = { self };
    this.observe(input, []);
    this.noteRecorded(input);
    if (!(yield* this.execute(input, own, () => planJobRecords(input)))) return false;
    if (self.metadata.annotations?.[paused]) return true;

    const secret = this.cache.get(secretId);
    const { children, rendering: waves } = render(
      self.spec.version,
      secret?.data.password ?? `generated-${this.next()}`,
      !secret?.data.password,
    );
    yield;
    const rendering = { ...waves, seen: new Map([[secretId, secret]]) };
    this.observe(input, children);
    const finished = yield* this.execute(input, own, () => {
      input.observed.latest = this.cachedSelf;
      return plan(rendering, input);
    });
    const outcome = input.observed.outcomes.get(children[1]!.id);
    this.stuck =
      outcome?.is === 'written' && outcome.health.state === 'stuck' ? outcome.health.message : undefined;
    const isStale = [...input.observed.outcomes.values()].some(
      (each) => each.is === 'blocked' && each.result.raced,
    );
    return finished && !isStale;
  }

  private observe({ observed: { objects } }: PlanInput, rendered: { id: string; kind: Kind }[]) {
    for (const [id, { from }] of objects) if (from === 'cache') objects.delete(id);
    const cached = [...this.cache].map(([id, live]) => ({ id, kind: kinds.get(live.kind)! }));
    for (const { id, kind } of [...rendered, ...cached])
      if (!objects.has(id)) objects.set(id, { kind, live: this.cache.get(id), entries: [], from: 'cache' });
  }

  private noteRecorded(input: PlanInput) {
    for (const [id, uid] of recordedJobs(input)) this.memory.recordedJobs.set(id, uid);
  }

  /** False if the pass must stop. */
  private *execute(input: PlanInput, own: { self: any }, next: () => Action[]): Generator<void, boolean> {
    for (let actions, rounds = 0; (actions = next()).length > 0; rounds++) {
      if (rounds > 200) throw new Error(`The plan never ends: ${actions[0]!.do} ${actions[0]!.id}`);
      this.onPlan(actions, input.owner.self);
      for (const action of actions) {
        if (action.do !== 'none' && action.do !== 'conclude') yield;
        if (!(action.do === 'record' ? yield* this.record(action, input, own) : this.act(action, input)))
          return false;
      }
    }
    return true;
  }

  private *record(
    { jobs: changes }: Extract<Action, { do: 'record' }>,
    input: PlanInput,
    own: { self: any },
  ): Generator<void, boolean> {
    const { observed } = input;
    const jobs = JSON.parse(JSON.stringify(mergePatched(observed.jobs, changes)));
    if (own.self !== this.self) return false;
    this.self = { ...this.self, status: { opkit: { jobs } } };
    own.self = this.cachedSelf = this.patchSelf({});
    yield;
    if (own.self !== this.self) return false;
    own.self = this.cachedSelf = this.patchSelf({
      metadata: { annotations: jobAnnotationsFor('apps', this.self, jobs) ?? {} },
    });
    Object.assign(observed, { jobs, jobsStored: true });
    this.noteRecorded(input);
    return true;
  }

  private act(action: Action, { observed, owner }: PlanInput): boolean {
    const { id } = action;
    const seen = observed.objects.get(id)!;
    const current = this.server.get(id);
    const see = (live: any, from: 'server' | 'write') => {
      const awaitsWatch = !live && from === 'server' && this.cache.get(id)?.kind === 'Job';
      observed.objects.set(id, {
        kind: seen?.kind ?? Job,
        live,
        entries: [],
        from,
        unknown: awaitsWatch ? stale('') : undefined,
      });
      if (awaitsWatch) return true;
      // What render has read brings another pass, even if this one has changed it.
      this.queued ||= id === secretId && live !== this.cache.get(id);
      if (live) this.cache.set(id, live);
      else this.cache.delete(id);
      return true;
    };
    const write = (after: any) => {
      this.onWrite(current, after, owner.self);
      // In place of managed fields, by which the real cache tells that a child is in step.
      if (after) this.memory.unchanged.set(id, after.metadata.resourceVersion);
      if (after) this.server.set(id, after);
      else this.server.delete(id);
      return see(after, 'write');
    };
    const isFresh = current === seen?.live;
    switch (action.do) {
      case 'read':
        return see(current, 'server');
      case 'confirm owner':
        observed.objects.set(id, { ...seen, ownerConfirmed: true });
        return this.self.metadata.uid === owner.self.metadata.uid;
      case 'find volumes':
        return !!observed.volumes.set(id, false);
      case 'none':
        return !!observed.outcomes.set(id, {
          is: 'written',
          live: action.live,
          health: diagnose(action.kind, action.live),
        });
      case 'conclude':
        return !!observed.outcomes.set(id, action.outcome);
      case 'apply': {
        if (!isFresh) return see(current, 'server');
        const { object } = action.step;
        const metadata = {
          ...object.metadata,
          uid: current?.metadata.uid ?? `uid-${this.next()}`,
          resourceVersion: this.next(),
        };
        return write({ ...object, metadata, status: current?.status });
      }
      case 'keep':
        observed.outcomes.set(id, action.outcome);
        return (
          isFresh &&
          write({
            ...current,
            metadata: { ...current.metadata, annotations: action.annotations, ownerReferences: undefined },
          })
        );
      case 'delete':
        return isFresh && write(undefined);
      default:
        return false;
    }
  }
}
