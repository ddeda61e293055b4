// Laws 2 to 4, held against every revision of one Shop's objects. It goes only by what is stored.
import { fingerprint } from '../operators/shop.js';
import type { Revision } from './journal.js';

/** What the stored objects do not say: who did what. */
export class Facts {
  /** As `UID VERSION`: the revisions that a user wrote. */
  readonly edits = new Set<string>();
  /** The UIDs of what a user deleted. */
  readonly deletes = new Set<string>();
  /** The UIDs of Shops whose finalizer a user removed. */
  readonly forced = new Set<string>();
  /** By the UID of a restored Shop: the task whose end was on record in its backup, if one was. */
  readonly restores = new Map<string, string | undefined>();
  /** Each request to run a Job again: `run` is `UID TASK`. While it stands, `earlier` has the UIDs of the Jobs before it. */
  readonly reruns: { run: string; earlier?: Set<string> }[] = [];
  /** The UIDs of Jobs whose create landed after the operator had given it up. No precondition can stop that. */
  readonly lateJobs = new Set<string>();
}

export interface Breach {
  readonly law: number;
  readonly text: string;
  readonly at: number;
}

export const ownerOf = (object: any): string | undefined => object?.metadata.ownerReferences?.[0]?.uid;
export const taskOf = (job: any): string => job.spec.template.spec.containers[0].args[0];
export const endOf = (job: any): string | undefined =>
  job.status?.conditions?.find(({ type }: any) => type === 'Complete' || type === 'Failed')?.type;
export const passwordIn = (secret: any) => secret?.data?.password && atob(secret.data.password);

interface Change {
  readonly revision: Revision;
  readonly name: string;
  readonly before?: any;
  /** Undefined once it is being deleted. */
  readonly after?: any;
  readonly byUser: boolean;
}

/** `unobserved` says whether the operator may have missed a watch event between two times. */
export function breachesIn(
  revisions: Revision[],
  facts: Facts,
  unobserved: (from: number, to: number) => boolean,
): Breach[] {
  const stored = new Map<string, any>();
  const liveShops = new Set<string>();
  const claims = new Set<string>();
  const passwords = new Set<string>();
  const farewells = new Set<string>();
  /** As `CHILD OWNER`, by their UIDs. */
  const orphaned = new Set<string>();
  /** As `OWNER TASK`. A Job with no owner counts for whoever finds it. */
  const completed = new Set<string>();
  /** The UIDs of the Jobs that have been without an owner. */
  const ownerless = new Set<string>();
  /** By `OWNER TASK`: how many requests to run it again have been served, and each of its Jobs. */
  const repeats = new Map<string, number>();
  const runs = new Map<string, { uid: string; at: number; ended?: boolean; recorded?: boolean }[]>();
  /** By the digest of a Job's Pod template. */
  const tasks = new Map<string, string>();

  function* dataStays({ revision: { plural }, name, before, after, byUser }: Change) {
    if (plural === 'persistentvolumeclaims') {
      claims.add(name);
      if (ownerOf(after)) yield `the claim ${name} got an owner`;
    }
    if (!before || byUser) return;
    const dropped = Object.keys(before.data ?? {}).filter((key) => after && !after.data?.[key]);
    if (plural === 'secrets' && dropped.length > 0) yield `the Secret ${name} lost ${dropped.join()}`;
    if (after) return;
    // With no owner, or one that is not being deleted, this is not the garbage collector's doing.
    const pruned = !ownerOf(before) || liveShops.has(ownerOf(before)!);
    if (plural === 'persistentvolumeclaims') yield `the claim ${name} was deleted`;
    if (plural === 'statefulsets' && pruned) yield `${name} was pruned, and takes its claims along`;
    if (passwordIn(before) && claims.size > 0) yield `the password in ${name} went, and its volume stays`;
    if (before.metadata.annotations?.['opkit.dev/keep'] === 'true' && pruned)
      yield `${name} was pruned, though it is marked as kept`;
  }

  function* writesOnWhatItSaw({ revision: { plural }, name, before, after, byUser }: Change) {
    if (!after) return;
    const { uid } = after.metadata;
    if (ownerOf(before) && !ownerOf(after) && !liveShops.has(ownerOf(before)!))
      orphaned.add(`${uid} ${ownerOf(before)}`);
    if (!ownerOf(before) && orphaned.has(`${uid} ${ownerOf(after)}`))
      yield `${name} was orphaned, and got its deleted owner back`;
    if (plural === 'shops' && after.status?.observedGeneration < before?.status?.observedGeneration)
      yield `the status of ${name} went back to an older spec`;

    const [was, is] = [passwordIn(before), passwordIn(after)];
    if (!is || is === was) return;
    if (!byUser && was) yield `the password in ${name} was overwritten`;
    else if (!byUser && passwords.has(fingerprint(is)))
      yield `a password that was removed is back in ${name}`;
    passwords.add(fingerprint(is));
  }

  function* jobsRunOnce({ revision: { plural, object, at }, name, before, after }: Change) {
    // The record of a start begins with the digest that its Job has too.
    for (const record of plural === 'shops' ? Object.values<string>(object.status?.opkit?.jobs ?? {}) : []) {
      const last = runs.get(`${object.metadata.uid} ${tasks.get(record.split(' ')[0]!)}`)?.at(-1);
      if (last && record.endsWith(` Started ${object.metadata.uid}`)) last.recorded = true;
    }
    if (plural !== 'jobs') return;
    tasks.set(object.metadata.annotations['opkit.dev/run'], taskOf(object));
    const [owner, task, { uid }] = [ownerOf(object), taskOf(object), object.metadata];
    const id = `${owner} ${task}`;
    if (!owner) ownerless.add(uid);
    if (endOf(object) === 'Complete') {
      // Taking it straight from another resource does not make its run one's own.
      const first = [...runs].find(([, each]) => each.some((run) => run.uid === uid))?.[0];
      completed.add(!ownerless.has(uid) ? (first ?? id) : `anyone ${task}`).add(`an ancestor ${task}`);
    }
    const earlier = runs.get(id) ?? [];
    for (const run of earlier) run.ended ||= run.uid === uid && !!endOf(object);
    if (before || !after || !owner) return;
    runs.set(id, [...earlier, { uid, at }]);
    if (!liveShops.has(owner) || facts.lateJobs.has(uid)) return;

    const last = earlier.at(-1);
    // One that comes and goes before its start is on record has left no trace.
    const lost =
      last && facts.deletes.has(last.uid) && (!last.ended || (!last.recorded && unobserved(last.at, at)));
    if (lost || facts.reruns.filter(({ run }) => run === id).length > (repeats.get(id) ?? 0)) {
      if (last && !lost) repeats.set(id, (repeats.get(id) ?? 0) + 1);
    } else if (last) yield `the Job ${name} ran again for ${task}`;
    else if (facts.restores.get(owner) === task) yield `the Job ${name} ran again after a restore`;
  }

  function* stepsWait({ name, before, after, byUser }: Change) {
    if (!name.endsWith('-app') || !after || byUser) return;
    const { uid, task, login } = after.data;
    if (!passwords.has(login)) yield `${name} got a password that was never stored`;
    if (uid === before?.data.uid && task === before?.data.task) return;
    const runners = [uid, 'anyone', ...(facts.restores.has(uid) ? ['an ancestor'] : [])];
    if (!runners.some((runner) => completed.has(`${runner} ${task}`)))
      yield `${name} went ahead, though ${task} has not completed for this resource`;
  }

  function* finalizes({ revision: { plural, object, deleted }, name }: Change) {
    const { uid, labels, deletionTimestamp } = object.metadata;
    if (labels?.farewell) farewells.add(labels.farewell);
    const wasHeld = plural === 'shops' && deleted && deletionTimestamp && object.metadata.finalizers;
    if (wasHeld?.includes?.('opkit.dev/shops') && !farewells.has(uid) && !facts.forced.has(uid))
      yield `${name} went before it was finalized`;
  }

  const laws = [
    [2, dataStays],
    [3, writesOnWhatItSaw],
    [4, jobsRunOnce],
    [4, stepsWait],
    [4, finalizes],
  ] as const;
  return revisions.flatMap((revision) => {
    const { plural, path, version, object, deleted, at } = revision;
    const { name, uid, deletionTimestamp } = object.metadata;
    const after = deleted || deletionTimestamp ? undefined : object;
    const byUser = after ? facts.edits.has(`${uid} ${version}`) : facts.deletes.has(uid);
    const change = { revision, name, before: stored.get(path), after, byUser };
    stored.set(path, after);
    if (plural === 'shops') liveShops[after ? 'add' : 'delete'](uid);
    return laws.flatMap(([law, check]) => [...check(change)].map((text) => ({ law, text, at })));
  });
}
