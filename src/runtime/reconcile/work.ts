// The work of a pass: finalize, or render, write the children and act.
import type { Pass, Verdict } from '../../controller/define.js';
import { Outcome, ready, TerminalError } from '../../controller/outcome.js';
import { finalizerOf } from '../../controller/ownership.js';
import type { Status } from '../../controller/status.js';
import type { Issue } from '../../kind/validate/admit.js';
import { describeObject, type Live } from '../../kube/kind.js';
import { problemWithShape } from '../../util/json-size.js';
import { traced } from '../record/tracing.js';
import type { ConfigSource } from './checksum.js';
import { syncChildren, type Written } from './children.js';
import { readOne } from './handles.js';
import { JobRecords } from './jobs.js';
import type { Judge } from './judge.js';
import { idOf, type RunningPass } from './pass.js';
import { prune } from './prune.js';
import { childrenIn, scopeFor, type Child } from './render.js';
import { Stale } from './result.js';
import { scheduleAnnotation } from './schedule.js';

/** What the author's functions are called with. */
export interface Call {
  /** The resource, with its defaults. */
  readonly self: Live;
  readonly uses: object;
  readonly api: Pass;
}

/** Undefined when the resource is being deleted and we hold it no longer, so that its status is not ours to write. */
export async function work(
  pass: RunningPass,
  call: Call,
  issues: readonly Issue[],
  judge: Judge,
): Promise<Verdict | undefined> {
  const { controller, cluster, preview } = pass.services;
  const { render, reconcile, finalize, onDeleting } = controller.definition;
  const { operatorName } = cluster.props;
  const { self, uses, api } = call;
  const conclude = (result: unknown): Outcome<Status> => {
    const outcome =
      result instanceof Outcome ? (result as Outcome<Status>) : ready(result as Status | undefined);
    pass.status = joined(pass.status, outcome.status);
    return outcome;
  };

  if (await pass.writer.readBack()) {
    if (cluster.primary(controller.kind).store.objects.get(pass.key) !== pass.self.live)
      throw new Stale(`${describeObject(self)} has changed`);
  }

  const finalizer = finalizerOf(operatorName);
  const { finalizers = [], deletionTimestamp } = self.metadata;
  const held = finalizers.includes(finalizer);
  const others = finalizers.filter((each) => each !== finalizer);
  if (deletionTimestamp) {
    if (onDeleting) await traced('onDeleting', () => onDeleting(self, uses, api));
    pass.reconciled = true;
    const outcome = conclude(
      held && finalize ? await traced('finalize', () => finalize(self, uses, api)) : undefined,
    );
    if (outcome.state !== 'ready') return verdictOf(outcome);
    if (held) await pass.self.setFinalizers(others);
    return undefined;
  }
  // An earlier release may have had `finalize`, and nothing else would ever remove what it added.
  if (held && !finalize) await pass.self.setFinalizers(others);
  const misshapen = problemWithShape(pass.self.live);
  if (misshapen) throw new TerminalError('InvalidSpec', `It ${misshapen}`);
  // The server does not check again what it stored under an earlier schema.
  if (issues.length > 0)
    throw new TerminalError('InvalidSpec', issues.map(({ message }) => message).join('. '));
  if (finalize && !held) {
    const ref = { kind: controller.kind, metadata: self.metadata };
    await pass.correct({ ref, change: finalizer, isNew: true, undone: 'stripped of its finalizer' }, () =>
      pass.self.setFinalizers([...finalizers, finalizer]),
    );
  }

  const verdicts: (Verdict | undefined)[] = [];
  let written: Written = { complete: true };
  if (render) {
    const chart = scopeFor(controller.kind, self);
    const outcome = conclude(await traced('render', () => render(chart, self, uses, api)));
    if (outcome.state === 'waiting' && !outcome.applies) return verdictOf(outcome);
    pass.signal.throwIfAborted();
    const owner = { operatorName, controller, parent: pass.family.parent, namespace: pass.namespace };
    const children = traced('synthesize', () => childrenIn(chart, pass.orders, owner));
    pass.children = children;
    written = await traced('write children', () => writeChildren(pass, children, judge));
    verdicts.push(verdictOf(outcome));
  }
  let acted = written.complete;
  if (reconcile && written.complete && (preview?.acts ?? true)) {
    const outcome = conclude(await traced('reconcile', () => reconcile(self, uses, api)));
    pass.reconciled = true;
    acted = outcome.state === 'ready' || outcome.applies;
    verdicts.unshift(verdictOf(outcome));
  }
  if (acted && pass.scheduled?.due && !preview)
    await pass.self.annotate({
      [scheduleAnnotation(operatorName)]: pass.scheduled.last?.toISOString() ?? null,
    });
  if (pass.reads.outdated) pass.reads.checkNotBlind();

  // A child that is stuck or held is the cause of whatever the author then has to wait for.
  const first = written.verdict?.state === 'stuck' || !written.complete ? [written.verdict] : [];
  const unready = [...first, ...verdicts, written.verdict].find((each) => each && each.state !== 'ready');
  return unready ?? verdictOf(ready());
}

function verdictOf({ state, reason, message }: Verdict): Verdict {
  return { state, reason, message };
}

/** The later fields win, and conditions are merged by type later on. */
export function joined(earlier: Status | undefined, later: Status | undefined): Status | undefined {
  if (!earlier || !later) return earlier ?? later;
  return { ...earlier, ...later, conditions: [...(earlier.conditions ?? []), ...(later.conditions ?? [])] };
}

async function writeChildren(pass: RunningPass, children: readonly Child[], judge: Judge): Promise<Written> {
  const { controller, cluster, preview } = pass.services;
  const { family, writer, manager, wasTaken, reads } = pass;
  for (const { object } of children) pass.secrets.track(object);
  await pass.generated.settle(children);

  const jobs = new JobRecords(cluster.props.operatorName, pass.self);
  const config: ConfigSource = {
    lenient: !!preview && !cluster.props.client,
    async read({ kind, name }, namespace) {
      const access = Object.values(controller.definition.uses).find(
        (each) =>
          each.kind.apiVersion === 'v1' &&
          each.kind.kind === kind &&
          each.verbs.includes('read') &&
          !each.selector &&
          !each.fieldSelector,
      );
      return access ? readOne({ ...access, pick: undefined }, name, namespace, pass) : 'unwatched';
    },
  };
  const written = await syncChildren(children, {
    family,
    writer,
    manager,
    wasTaken,
    jobs,
    config,
    preview: !!preview,
    get log() {
      return pass.log;
    },
    departed: (ref) => pass.departed(ref),
    correct: (correction, write) => pass.correct(correction, write),
    holdsVolumes: (live) => pass.holdsVolumes(live),
    require: ({ kind, object }) => reads.require(cluster.children(kind), object.metadata.namespace),
    async judge({ kind, object: { metadata } }, live) {
      const rollout = 'metadata' in live ? await judge.thorough(kind, live, config) : live;
      pass.rollouts.set(idOf({ kind, metadata }), rollout);
      return rollout;
    },
  });
  // A held workload still runs on what the last rendering gave it.
  if (!written.complete) return written;
  await prune(controller.definition.owns, children, reads, pass);
  if (!reads.blind) await jobs.prune(children);
  return written;
}
