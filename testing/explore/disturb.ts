// Histories in which the operator's view is stale, its resource is replaced under it, or it crashes.
import { resourceName, type Kind, type KubeObject } from '../../src/kube/kind.js';
import { leavesOf } from '../field-path.js';
import type { Resource } from './fields.js';
import type { Run, Step } from './judge.js';
import type { OnServer, ServerLife } from './on-server.js';

/** Two specs, each of which becomes ready, also after the other. */
export type Pair = readonly [Resource, Resource];

/** Whether `value` holds the name of `object`. */
export function mentions(value: unknown, { metadata }: KubeObject): boolean {
  return leavesOf(value).some(([, leaf]) => leaf === metadata.name);
}

/** A life in which each change is made while the watch on `kind` lags, until the operator has done all it can. */
export function withStaleCache(server: OnServer, kind: Kind, [first, second]: Pair): Promise<Run> {
  return server.live(first.metadata.name ?? '', async (life) => {
    const { plane, given } = life.fixture;
    const steps: Step[] = [];
    const lagging = async (act: () => Promise<unknown>): Promise<void> => {
      const release = server.operator.delay(kind);
      try {
        await act();
        await life.trial.rest();
      } finally {
        release();
      }
    };
    /** What a spec is the first to name is created just before it, as one `kubectl apply` of both does. */
    const step = async (resource: Resource, previous?: Resource): Promise<void> => {
      const late = given.filter(
        ({ kind: its, object }) =>
          resourceName(its) === resourceName(kind) &&
          (!previous || (mentions(resource, object) && !mentions(previous, object))),
      );
      for (const { path } of late) await plane.request('DELETE', path);
      if (late.length > 0) await life.trial.rest();
      await lagging(async () => {
        await life.trial.give(late);
        await life.send(resource);
      });
      steps.push({ resource, outcome: await life.outcome() });
    };
    await step(first);
    await step(second, first);

    let isGone = false;
    await lagging(async () => (isGone = await life.delete()) && life.send(first));
    if (!isGone && !(await createOnceGone(life, first))) return { steps, deletion: await life.outcome() };
    steps.push({ resource: first, outcome: await life.outcome(), isRecreated: true });
    await lagging(() => life.delete());
    return { steps, deletion: await life.outcome() };
  });
}

async function createOnceGone(life: ServerLife, resource: Resource): Promise<boolean> {
  const { objects, self } = await life.outcome();
  return !objects.has(self) && life.send(resource);
}

/** The resource is deleted and created anew just before the operator's `nth` write lands. Undefined if it makes fewer. */
export function withReplacement(
  server: OnServer,
  nth: number,
  [first, second]: Pair,
): Promise<Run | undefined> {
  return server.live(first.metadata.name ?? '', async (life) => {
    const { recorder } = life.trial;
    const due = recorder.attempts.length + nth;
    let isGone: boolean | undefined;
    recorder.beforeWrite = async () => {
      if (recorder.attempts.length !== due) return;
      await created;
      isGone = await life.delete();
      if (isGone) await life.send(second);
    };
    const created = life.send(first);
    await created;
    await life.trial.rest();
    recorder.beforeWrite = undefined;
    if (isGone === undefined) return void (await life.remove());
    const outcome = await life.outcome();
    if (!isGone && !(await createOnceGone(life, second))) return { steps: [], deletion: outcome };
    const step = { resource: second, outcome: isGone ? outcome : await life.outcome(), isRecreated: true };
    return { steps: [step], deletion: await life.remove() };
  });
}

/** The operator crashes after the `nth` write of the update. Undefined if it makes fewer. */
export function withCrash(server: OnServer, nth: number, pair: Pair): Promise<Run | undefined> {
  return server.live(pair[0].metadata.name ?? '', async (life) => {
    const { recorder } = life.trial;
    const steps: Step[] = [];
    for (const resource of pair) {
      if (steps.length > 0) recorder.crashAfter = recorder.landed.length + nth;
      await life.send(resource);
      steps.push({ resource, outcome: await life.outcome() });
    }
    const write = recorder.landed[recorder.crashAfter - 1];
    recorder.crashAfter = Infinity;
    const deletion = await life.remove();
    return write ? { steps, deletion, write } : undefined;
  });
}
