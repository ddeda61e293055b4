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
import type { Action, Situation } from '../../../../src/runtime/pass/plan/types.js';
import { stale } from '../../../../src/runtime/pass/result.js';
import { child, pod, renderingOf, resource, situationOf } from './situation.js';

export const secretId = child(Secret, 'login').id;
const kinds = new Map<string, Kind>(
  [ConfigMap, Deployment, Job, PersistentVolumeClaim, Secret, StatefulSet].map((kind) => [kind.kind, kind]),
);

function render(version: number, password: string, isNew: boolean) {
  const secret = {
    ...child(Secret, 'login', { data: { password } }),
    generated: [{ text: password, isNew }],
  };
  const job = child(Job, `migrate-${version}`, {
    spec: { ...pod({}, `app:${version}`).spec, ttlSecondsAfterFinished: 0 },
  });
  const set = child(StatefulSet, 'cache', {
    spec: { persistentVolumeClaimRetentionPolicy: { whenDeleted: 'Delete' } },
  });
  return [
    ...[
      secret,
      job,
      child(ConfigMap, `config-${version}`),
      child(Deployment, 'web', pod({}, `app:${version}`), [job]),
    ],
    ...(version === 1 ? [set, child(PersistentVolumeClaim, 'data')] : []),
  ];
}

export class Model {
  readonly server = new Map<string, any>();
  self: any = { ...resource(), spec: { version: 1 } };
  private cache = new Map<string, any>();
  private cachedSelf: any = this.self;
  private memory = { deleted: new Map<string, any>(), recordedJobs: new Map<string, string>() };
  private pass?: Generator<void>;
  private serial = 10;

  /** @param onWrite hears of each write of a child, before it is stored */
  constructor(private readonly onWrite: (before: any, after: any, self: any) => void) {}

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
    this.deletions.push([id, this.server.get(id)]);
    this.server.delete(id);
  }

  syncChildren() {
    for (const [id, last] of this.deletions.splice(0)) this.memory.deleted.set(id, last);
    this.cache = new Map(this.server);
  }

  syncSelf() {
    if (this.cachedSelf.metadata.uid !== this.self.metadata.uid) {
      this.memory = { deleted: new Map(), recordedJobs: new Map() };
      this.pass = undefined;
    }
    this.cachedSelf = this.self;
  }

  restart() {
    this.pass = undefined;
    this.syncChildren();
    this.syncSelf();
    this.memory = { deleted: new Map(), recordedJobs: new Map() };
  }

  /** Sends one request. False when that has ended a pass. */
  step(): boolean {
    // The loop reads the resource again when a child has gone.
    if (!this.pass && this.memory.deleted.size > 0) this.syncSelf();
    this.pass ??= this.run();
    if (!this.pass.next().done) return true;
    this.pass = undefined;
    return false;
  }

  private *run(): Generator<void> {
    const self = this.cachedSelf;
    const jobs = jobRecordsOf('apps', self);
    const situation = situationOf(self, { jobs, memory: this.memory });
    situation.observed.jobsStored = !jobAnnotationsFor('apps', self, jobs);
    const own = { self };
    this.observe(situation, []);
    this.noteRecorded(situation);
    if (!(yield* this.execute(situation, own, () => planJobRecords(situation)))) return;
    if (self.metadata.annotations?.paused) return;

    const secret = this.cache.get(secretId);
    const children = render(
      self.spec.version,
      secret?.data.password ?? `generated-${this.next()}`,
      !secret?.data.password,
    );
    yield;
    const rendering = renderingOf(children, new Map([[secretId, secret]]));
    this.observe(situation, children);
    yield* this.execute(situation, own, () => plan(rendering, situation));
  }

  private observe({ observed: { objects } }: Situation, rendered: { id: string; kind: Kind }[]) {
    for (const [id, { from }] of objects) if (from === 'cache') objects.delete(id);
    const cached = [...this.cache].map(([id, live]) => ({ id, kind: kinds.get(live.kind)! }));
    for (const { id, kind } of [...rendered, ...cached])
      if (!objects.has(id)) objects.set(id, { kind, live: this.cache.get(id), entries: [], from: 'cache' });
  }

  private noteRecorded(situation: Situation) {
    for (const [id, uid] of recordedJobs(situation)) this.memory.recordedJobs.set(id, uid);
  }

  /** False if the pass must stop. */
  private *execute(situation: Situation, own: { self: any }, next: () => Action[]): Generator<void, boolean> {
    for (let actions, rounds = 0; (actions = next()).length > 0; rounds++) {
      if (rounds > 200) throw new Error(`The plan never ends: ${actions[0]!.do} ${actions[0]!.id}`);
      for (const action of actions) {
        if (action.do !== 'none' && action.do !== 'conclude') yield;
        if (
          !(action.do === 'record' ? yield* this.record(action, situation, own) : this.act(action, situation))
        )
          return false;
      }
    }
    return true;
  }

  private *record(
    { jobs: changes }: Extract<Action, { do: 'record' }>,
    situation: Situation,
    own: { self: any },
  ): Generator<void, boolean> {
    const { observed } = situation;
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
    this.noteRecorded(situation);
    return true;
  }

  private act(action: Action, { observed, owner }: Situation): boolean {
    const { id } = action;
    const seen = observed.objects.get(id)!;
    const current = this.server.get(id);
    const see = (live: any, from: 'server' | 'write') => {
      const awaitsWatch = !live && from === 'server' && this.cache.get(id)?.kind === 'Job';
      observed.objects.set(id, {
        kind: seen.kind,
        live,
        entries: [],
        from,
        unknown: awaitsWatch ? stale('') : undefined,
      });
      if (awaitsWatch) return true;
      if (live) this.cache.set(id, live);
      else this.cache.delete(id);
      return true;
    };
    const write = (after: any) => {
      this.onWrite(current, after, owner.self);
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
