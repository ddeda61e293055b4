// A Job runs once for each Pod template. Its start and end are recorded on the resource, since the Job itself may be removed.
import { controllerOf, ownerAnnotation } from '../../../controller/ownership.js';
import { jobAnnotation, runAnnotation } from '../../../controller/records.js';
import type { Desired } from '../../../converge/desired.js';
import { within } from '../../../converge/drift.js';
import { Job } from '../../../kube/built-in.js';
import { keyOf, type Live } from '../../../kube/kind.js';
import { diagnose, type Diagnosis } from '../../../kube/rollout.js';
import { digest } from '../../../util/digest.js';
import { stringify } from '../../../util/exact-json.js';
import { dig, type Json } from '../../../util/json.js';
import type { Child, Rendering } from '../render/child.js';
import { isControlled, isOriginal } from './ownership.js';
import type { Action, Owner, Observation, PlanInput } from './types.js';

export function isJob({ kind }: Pick<Child, 'kind'>): boolean {
  return kind.group === 'batch' && kind.kind === 'Job';
}

/** The value of `runAnnotation`, and the first word of the record. */
export function runOf({ object }: Child): string {
  return digest(stringify(dig(object, 'spec', 'template') ?? null));
}

export function endOf(job: Live): string | undefined {
  const conditions = (dig(job, 'status', 'conditions') ?? []) as { type: string; status: string }[];
  return conditions.find(
    ({ type, status }) => status === 'True' && (type === 'Complete' || type === 'Failed'),
  )?.type;
}

/** An earlier resource of the same name has left it to the garbage collector, as `kubectl replace --force` does. */
function isLeftOver(job: Live, owner: Owner): boolean {
  return !!controllerOf(job) && !isControlled(job, owner) && owner.parent.claims(job);
}

/** The record for a Job that has ended. Pass `run` for a Job of an earlier release, which has no `runAnnotation`. */
function endRecordOf(
  job: Live,
  owner: Owner,
  run = job.metadata.annotations?.[runAnnotation],
): string | undefined {
  const end = endOf(job);
  return run && end && !isLeftOver(job, owner) ? `${run} ${end}` : undefined;
}

/** An earlier resource's start says nothing of this one: its Job was collected with it. */
function startOf(run: string, { self }: Owner): string {
  return `${run} Started ${self.metadata.uid}`;
}

/** The run that a record says has ended, and how. */
function endIn(record: string | undefined): { run?: string; end?: string } {
  const [run, end] = record?.split(' ') ?? [];
  return end === 'Started' ? {} : { run, end };
}

function annotationOf({ metadata }: Desired | Live, { operatorName, self }: Owner): string {
  return jobAnnotation(operatorName, self, metadata);
}

/** The resource's Jobs by id: those that exist, and those that were deleted since the last pass. */
function* jobsIn({ owner, observed, memory }: PlanInput): Generator<[string, Live]> {
  for (const [id, { kind, live, entries }] of observed.objects)
    if (live && isJob({ kind }) && isOriginal(live, entries, owner)) yield [id, live];
  for (const [id, live] of memory.deleted ?? [])
    if (
      live.apiVersion === 'batch/v1' &&
      live.kind === 'Job' &&
      !observed.objects.get(id)?.live &&
      isOriginal(live, [], owner)
    )
      yield [id, live];
}

/** By id, the UID of each Job whose end is on record. */
export function recordedJobs(input: PlanInput): [string, string][] {
  const { owner, observed } = input;
  return [...jobsIn(input)].flatMap(([id, job]): [string, string][] => {
    const record = endRecordOf(job, owner);
    return record && record === observed.jobs[annotationOf(job, owner)] ? [[id, job.metadata.uid]] : [];
  });
}

/** Brings the records up to date. It needs no rendering, so it also serves a paused or refused resource. */
export function planJobRecords(input: PlanInput): Action[] {
  const actions = [...jobsIn(input)]
    .filter(([id]) => !input.observed.outcomes.has(id))
    .flatMap(([id, job]) => planRecord(id, job, input) ?? []);
  return actions.length > 0 || input.observed.jobsStored ? actions : [{ id: '', do: 'record', jobs: {} }];
}

function planRecord(
  id: string,
  job: Live,
  input: PlanInput,
  run = job.metadata.annotations?.[runAnnotation],
): Action | undefined {
  const { owner, observed, memory } = input;
  if (!run || isLeftOver(job, owner)) return undefined;
  if (!endOf(job)) return planStart(id, job, startOf(run, owner), input);
  const [name, record] = [annotationOf(job, owner), endRecordOf(job, owner, run)];
  if (!record || observed.jobs[name] === record) return undefined;
  // Someone has removed the record, to have the Job run again. It only comes back for a Job that is still there.
  if (memory.recordedJobs?.get(id) === job.metadata.uid) {
    const observation = observed.objects.get(id);
    if (observation?.live !== job || job.metadata.deletionTimestamp) return undefined;
    if (observation.from === 'cache')
      return { id, do: 'read', kind: observation.kind, metadata: job.metadata };
  }
  return { id, do: 'record', jobs: { [name]: record } };
}

/** The start is on record until the Job ends, or is seen to be deleted before that. One that merely vanishes may have ended. */
function planStart(id: string, job: Live, start: string, { owner, observed }: PlanInput): Action | undefined {
  const name = annotationOf(job, owner);
  const [record, observation] = [observed.jobs[name], observed.objects.get(id)];
  const { metadata } = job;
  if (observation?.live) {
    const isNew = record !== start && !endIn(record).end && !metadata.deletionTimestamp;
    // One that is yet to be adopted lacks the marks by which its deletion would reach this resource.
    const isWatched =
      (isControlled(job, owner) || !!metadata.annotations?.[ownerAnnotation]) &&
      within(owner.requiredLabels(observation.kind) ?? {}, metadata.labels);
    return isNew && isWatched ? { id, do: 'record', jobs: { [name]: start } } : undefined;
  }
  if (record !== start || !metadata.deletionTimestamp || observation?.unknown) return undefined;
  // To a watch, a Job that has moved to another shard looks deleted.
  if (!observation || observation.from === 'cache') return { id, do: 'read', kind: Job, metadata };
  return { id, do: 'record', jobs: { [name]: null } };
}

/** What a rendered Job needs besides being written like any child. `isCurrent`: it was written from this rendering. */
export function planJob(child: Child, isCurrent: boolean, input: PlanInput): Action | undefined {
  const { id, kind } = child;
  const { owner, observed, memory } = input;
  const { live, from } = observed.objects.get(id) as Observation;
  const run = runOf(child);
  const last = live ?? memory.deleted?.get(id);
  const unrecorded = last && planRecord(id, last, input, isCurrent ? run : undefined);
  if (unrecorded) return unrecorded;

  const name = annotationOf(child.object, owner);
  const record = observed.jobs[name];
  const { run: recordedRun, end } = endIn(record);
  if (recordedRun === run) {
    if (!live || live.metadata.deletionTimestamp)
      return {
        id,
        do: 'conclude',
        outcome: { is: 'written', health: healthOfRemoved(child, end, name, live, owner) },
      };
  } else if (live && isLeftOver(live, owner)) {
    // It ran for an earlier resource, so its completion must not unblock this one's steps.
    return live.metadata.deletionTimestamp
      ? { id, do: 'none', kind, live }
      : { id, do: 'delete', kind, live, why: 'left by an earlier resource' };
  } else if (!live && record === startOf(run, owner) && from !== 'write') {
    if (from === 'cache') return { id, do: 'read', kind, metadata: child.object.metadata };
    const message = `it was removed while the operator was not watching, and may have ended; ${howToRerun(name, owner)}, or if it has completed, set that to "${run} Complete"`;
    return { id, do: 'conclude', outcome: { is: 'written', health: { state: 'stuck', message } } };
  } else if (record && !live) {
    // Forget the earlier template's run, so that going back to that template runs it again.
    return { id, do: 'record', jobs: { [name]: null } };
  }
  const lacksTtl = ttlOf(untilRecorded(child, input)) !== undefined && ttlOf(live) === undefined;
  const isInStep =
    from === 'write' || (isCurrent && memory.unchanged?.get(id) === live?.metadata.resourceVersion);
  return live && isInStep && !lacksTtl ? { id, do: 'none', kind, live } : undefined;
}

function ttlOf(job: Desired | Live | undefined): unknown {
  return dig(job, 'spec', 'ttlSecondsAfterFinished');
}

/** The Job gets its time to live once its end is on record, or it could come and go while the operator is down. */
export function untilRecorded(child: Child, { owner, observed }: PlanInput): Desired {
  const { object } = child;
  const { ttlSecondsAfterFinished: ttl, ...untimed } = (object.spec ?? {}) as Json;
  const isRecorded = endIn(observed.jobs[annotationOf(object, owner)]).run === runOf(child);
  const hasTtl = ttlOf(observed.objects.get(child.id)?.live) !== undefined;
  return ttl === undefined || isRecorded || hasTtl ? object : { ...object, spec: untimed };
}

function healthOfRemoved(
  { kind }: Child,
  end: string | undefined,
  name: string,
  live: Live | undefined,
  owner: Owner,
): Diagnosis {
  if (end === 'Complete') return { state: 'ready' };
  const why = live
    ? `${diagnose(kind, { ...live, metadata: { ...live.metadata, deletionTimestamp: undefined } }).message}; `
    : '';
  const message = `${why}it has failed, and has been removed; ${howToRerun(name, owner)}`;
  return { state: 'stuck', message };
}

function howToRerun(annotation: string, { self }: Owner): string {
  return `to run it again, remove the annotation ${annotation} from ${self.kind} ${keyOf(self.metadata)}`;
}

/** Forgets the Jobs that are no longer rendered, and are gone. */
export function planForgetting({ children }: Rendering, input: PlanInput): Action[] {
  const { owner, observed } = input;
  const names = Object.keys(observed.jobs);
  if (names.length === 0) return [];
  const rendered = [...children.values()].filter(isJob).map(({ object }) => object);
  const existing = [...observed.objects.values()].flatMap(({ kind, live }) =>
    live && isJob({ kind }) ? [live] : [],
  );
  const known = new Set([...rendered, ...existing].map((job) => annotationOf(job, owner)));
  const jobs = Object.fromEntries(names.filter((name) => !known.has(name)).map((name) => [name, null]));
  return Object.keys(jobs).length > 0 ? [{ id: '', do: 'record', jobs }] : [];
}
