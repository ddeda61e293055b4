// What a pass says of its resource: status, and Events.
import { isDeepStrictEqual } from 'node:util';
import { isApiError } from '../../client/errors.js';
import type { Controller, Verdict } from '../../controller/define.js';
import { pausedAnnotation } from '../../controller/ownership.js';
import {
  conditionsOf,
  nextStatus,
  readyCondition,
  timeless,
  withCondition,
  type Status,
} from '../../controller/status.js';
import { rivalsOf } from '../../converge/drift.js';
import { isCustomKind, type CustomKind } from '../../kind/define.js';
import { admitStatus } from '../../kind/validate/admit.js';
import { groupKindOf } from '../../kube/groups.js';
import { describeObject, type Live } from '../../kube/kind.js';
import { digest } from '../../util/digest.js';
import { editable } from '../../util/frozen.js';
import type { PassWriter } from '../cache/pass-writer.js';
import { originOf, type RunningPass } from './pass.js';
import { joined } from './work.js';

type Needs = Pick<
  RunningPass,
  'services' | 'self' | 'family' | 'log' | 'key' | 'manager' | 'correct' | 'journal'
>;

/** What each controller has been warned of, as a warning for each pass would drown the log. */
const warned = new WeakMap<Controller, Set<string>>();

function warnOnce({ services: { controller }, log }: Needs, message: string): void {
  const said = warned.get(controller) ?? new Set<string>();
  warned.set(controller, said);
  if (said.size < 100 && said.size < said.add(message).size) log.warn(message);
}

/** The resource without what the runtime keeps in its status for itself. */
export function asAuthorSees(kind: CustomKind, live: Live & { status?: Status }): Live {
  if (!live.status?.childKinds && live.status?.observedGeneration !== -1) return live;
  const { status: { childKinds, ...status } = {}, ...rest } = live;
  if (status.observedGeneration !== -1) return Object.freeze({ ...rest, status: Object.freeze(status) });
  const unwritten = isDeepStrictEqual(status, admitStatus(kind, { observedGeneration: -1 }).value);
  return Object.freeze(unwritten ? rest : { ...rest, status: { ...status, observedGeneration: undefined } });
}

/** The author's own fields in the stored status. */
export function storedFields({ kind, live }: Pick<Needs['self'], 'kind' | 'live'>): Status {
  const { conditions, observedGeneration, childKinds, ...fields } =
    (isCustomKind(kind) ? soundPart(kind, live.status) : live.status) ?? {};
  return fields;
}

/** The author's status as it can be stored. It throws if the schema refuses it. */
export function checkedStatus(pass: Needs, given: Status | undefined): Status | undefined {
  const { kind, name, definition } = pass.services.controller;
  if (!given) return undefined;
  if (!definition.writesStatus) {
    warnOnce(
      pass,
      `Controller ${name} gave a status, which is dropped: ${kind.kind} is not its own kind; set "writesStatus" to write it`,
    );
    return undefined;
  }
  const { conditions, childKinds, ...fields } = editable(given);
  if (!isCustomKind(kind)) return { ...fields, conditions };
  const { value, issues } = admitStatus(kind, fields);
  if (issues.length === 0) return { ...value, conditions };
  throw new Error(
    `The controller gave a status that its schema refuses: ${issues.map(({ message }) => message).join('. ')}`,
  );
}

/** Writes the author's fields and conditions in the middle of a pass. `Ready` and `observedGeneration` stay. */
export async function writeInterim(pass: Needs, part: Status): Promise<void> {
  const { self, services } = pass;
  // It says nothing about the spec, so a change to that need not stop it.
  const cached = services.cluster.primary(self.kind).store.objects.get(pass.key);
  const { uid, resourceVersion } = self.live.metadata;
  const changed = cached?.metadata.uid === uid && cached.metadata.resourceVersion !== resourceVersion;
  const over: typeof self.live = changed ? cached : self.live;
  const given = checkedStatus(pass, joined(storedFields({ kind: self.kind, live: over }), part));
  if (!given) return;
  const { observedGeneration, conditions, childKinds } = over.status ?? {};
  let status: Status = editable({ ...given, observedGeneration, conditions, childKinds });
  for (const condition of given.conditions ?? [])
    if (condition.type !== 'Ready')
      status = withCondition(status, condition.type, condition, self.live.metadata.generation);
  if (!isDeepStrictEqual(status, over.status)) await self.writeStatus(status, over);
}

/** Says that the resource is paused, and leaves the rest of its status as it is. */
export async function reportPause({ self, services }: Needs): Promise<void> {
  const message = `Nothing is done, also on deletion, while the annotation ${pausedAnnotation} is "true"`;
  if (services.controller.definition.writesStatus) {
    const condition = { status: 'True', reason: 'Paused', message } as const;
    const status = withCondition(self.live.status ?? {}, 'Paused', condition, self.live.metadata.generation);
    if (self.has(status)) return;
    await self.writeStatus(status);
  }
  services.events.record(self.live, 'Normal', 'Paused', message);
}

/** Writes the status at the end of a pass. Gives the verdict as the author's `status` function has left it. */
export async function report(pass: Needs, verdict: Verdict, given: Status | undefined): Promise<Verdict> {
  const { self, services } = pass;
  const { kind, definition } = services.controller;
  const before = self.live.status;
  const over = (stored: Status | undefined): Status =>
    withChildKinds(pass, nextStatus(stored, given, verdict, self.live.metadata.generation));
  const status = over(before);
  const { reason, message = '' } = readyCondition(status) ?? verdict;
  const said = { ...verdict, reason, message };

  if (definition.writesStatus) {
    if (self.has(status)) return said;
    // A pass that has timed out can write no more, but must still be heard of.
    const writer = services.cluster.writerFor(
      originOf(services.controller, pass.key),
      undefined,
      pass.journal,
    );
    const send = async (): Promise<Live> => {
      try {
        return await self.writeStatus(status, self.live, writer);
      } catch (error) {
        const mended = isApiError(error, 'Invalid') && isCustomKind(kind) && over(soundPart(kind, before));
        if (!mended || isDeepStrictEqual(mended, status)) throw error;
        return self.writeStatus(mended, self.live, writer);
      }
    };
    // Only writing the same status twice running shows that someone else keeps changing it.
    await (self.wroteStatus ? send() : pass.correct(correctionOf(pass, status, writer), send));
    const dropped = Object.keys(given ?? {}).filter(
      (name) => name !== 'conditions' && !(name in (self.live.status ?? {})),
    );
    if (dropped.length > 0)
      warnOnce(
        pass,
        `The CRD of ${kind.kind} has no status.${dropped.join(', status.')}, so the server drops it`,
      );
    const orphans = conditionsOf(status).find(({ type }) => type === 'Orphaned');
    if (
      orphans &&
      !conditionsOf(before).some(({ type, message }) => type === 'Orphaned' && message === orphans.message)
    )
      services.events.record(self.live, 'Warning', orphans.reason, orphans.message ?? '');
    if (isDeepStrictEqual(readyCondition(status), readyCondition(before))) return said;
  }
  if (verdict.state === 'ready' || verdict.state === 'waiting') return said;
  services.events.record(self.live, 'Warning', reason, message);
  if (verdict.state !== 'failed') pass.log.warn({ reason }, `${describeObject(self.live)}: ${message}`);
  return said;
}

function correctionOf(
  { self, manager }: Needs,
  status: Status,
  writer: PassWriter,
): Parameters<Needs['correct']>[0] {
  const ref = { kind: self.kind, metadata: self.live.metadata };
  const change = digest(timeless(status));
  const rivals = async (): Promise<string[]> => {
    const now = await writer.find(ref);
    return now ? rivalsOf({ status }, now, (name) => name === manager) : [];
  };
  return {
    ref,
    change,
    before: self.live,
    isNew: true,
    mayRecur: true,
    undone: 'given another status',
    rivals,
  };
}

/**
 * Records the kinds of which the resource has children. A later release that drops one from `owns` may not even list
 * it, so only this can tell it that they are still there.
 */
function withChildKinds({ services, self, family }: Needs, status: Status): Status {
  const { kind, definition } = services.controller;
  if (!isCustomKind(kind)) return status;
  const recorded = Array.isArray(self.live.status?.childKinds)
    ? (self.live.status.childKinds as string[])
    : [];
  const owned = new Map(definition.owns.map((each) => [groupKindOf(each), each]));
  const dropped = recorded.filter((name) => !owned.has(name));
  const present = [...owned].filter(([name, each]) => family.hasAny(each) ?? recorded.includes(name));
  const childKinds = [...dropped, ...present.map(([name]) => name)].sort();
  const { childKinds: stale, ...rest } = status;
  const message = `It has children of a kind that the controller no longer owns: ${dropped.join(', ')}. To have them pruned, put the kind back in "owns" without rendering it`;
  return withCondition(
    { ...rest, ...(childKinds.length > 0 && { childKinds }) },
    'Orphaned',
    dropped.length > 0 ? { status: 'True', reason: 'KindNotOwned', message } : { unless: 'KindNotOwned' },
    self.live.metadata.generation,
  );
}

/** A stored status without what its schema now refuses, which would block every later write. */
function soundPart(kind: CustomKind, stored: Status | undefined): Status {
  const passes = (part: object): boolean => admitStatus(kind, part).issues.length === 0;
  return {
    ...Object.fromEntries(
      Object.entries<unknown>({ ...stored }).filter(([name, value]) => passes({ [name]: value })),
    ),
    conditions: conditionsOf(stored).filter((condition) => passes({ conditions: [condition] })),
  };
}
