// One child: the marks that it gets, the decision, and the write.
import type { ManagedFieldsEntry } from 'kubernetes-types/meta/v1.js';
import { isApiError } from '../../client/errors.js';
import type { Log } from '../../controller/define.js';
import {
  childLabel,
  controllerOf,
  creatorOf,
  familyIn,
  hashAnnotation,
  ownerAnnotation,
} from '../../controller/ownership.js';
import { withGrownSize } from '../../converge/claim-size.js';
import { converge, type ConvergeProps } from '../../converge/converge.js';
import { isKept } from '../../converge/removal.js';
import { decide, type Apply, type Policy } from '../../converge/decide.js';
import type { Desired } from '../../converge/desired.js';
import { rivalsOf, within } from '../../converge/drift.js';
import { isNamespaceTerminating } from '../../converge/refusals.js';
import type { Ref } from '../../converge/writer.js';
import { describeObject, type Live } from '../../kube/kind.js';
import { fieldsAt, fieldsOf, isApplyBy } from '../../kube/managed-fields.js';
import { keepAnnotation } from '../../kube/marks.js';
import { digest } from '../../util/digest.js';
import { entriesOf } from '../cache/cached-form.js';
import type { PassWriter } from '../cache/pass-writer.js';
import type { WriteReason } from '../record/types.js';
import type { Correction } from './contention.js';
import type { Family } from './family.js';
import type { Child } from './render.js';
import { Halt, pollMs, Stale } from './result.js';

/** What writing a child takes. */
export interface ChildContext {
  readonly family: Family;
  readonly writer: PassWriter;
  readonly manager: string;
  readonly log: Log;
  /** The last pass found a name taken, so this one asks before it tries to create. */
  readonly wasTaken: boolean;
  /** A child that someone else has deleted since the last pass. */
  departed(ref: Ref): Live | undefined;
  correct<T extends Live | undefined>(correction: Correction, write: () => Promise<T>): Promise<T>;
  holdsVolumes(live: Live): Promise<boolean>;
}

/** The server has an object for us that the cache lacked, so `render` has not seen it. */
export class Found extends Stale {}

/** Objects that looked out of step, until an apply changed nothing. */
const settled = new WeakSet<Live>();

/** Argo CD would take an object with no owner for one that has left its application, and prune it. */
export function withKeepMarks(annotations: Readonly<Record<string, string>> = {}): Record<string, string> {
  const adding = (name: string, option: string): Record<string, string> => {
    const options = annotations[`argocd.argoproj.io/${name}`]?.split(',') ?? [];
    return { [`argocd.argoproj.io/${name}`]: [...new Set([...options, option])].join() };
  };
  return {
    ...annotations,
    ...adding('sync-options', 'Prune=false'),
    ...adding('compare-options', 'IgnoreExtraneous'),
  };
}

/** Makes `child` a kept one while someone else has annotated it so, unless its rendering has a say in that. */
export function keepIfAsked({ kind, object: { metadata } }: Child, { family, manager }: ChildContext): void {
  const live = family.cached({ kind, metadata });
  if (!live || !isKept(live) || metadata.annotations?.[keepAnnotation]) return;
  const wasRendered = entriesOf(live).some(
    (entry) =>
      (isApplyBy(entry, manager) || entry.manager === creatorOf(manager)) &&
      fieldsAt(fieldsOf(entry), ['f:metadata', 'f:annotations', `f:${keepAnnotation}`]),
  );
  if (wasRendered) return;
  metadata.annotations = { ...metadata.annotations, [ownerAnnotation]: family.parent.id };
  metadata.ownerReferences = metadata.ownerReferences?.filter(
    ({ uid }) => uid !== family.parent.reference.uid,
  );
  if (!metadata.ownerReferences?.length) delete metadata.ownerReferences;
}

/** The value of `hashAnnotation` for a child. One of format 1 stays for as long as it is right. */
export function hashOf({ object }: Child, live: Live | undefined): string {
  const stored = live?.metadata.annotations?.[hashAnnotation];
  if (stored?.includes('.') && stored.startsWith(digest(JSON.stringify(object)))) return stored;
  // Without the owner's UID, which a restore changes.
  const ownerReferences = object.metadata.ownerReferences?.filter(({ controller }) => !controller);
  return digest(JSON.stringify({ ...object, metadata: { ...object.metadata, ownerReferences } }));
}

/**
 * Brings one child in step with its rendering, with no request if it already is. `sent` is what to write, where that
 * is less than what was rendered.
 */
export async function syncChild(child: Child, context: ChildContext, sent = child.object): Promise<Live> {
  const { family, manager } = context;
  const { parent } = family;
  const ref = { kind: child.kind, metadata: child.object.metadata };
  const kept = !!ref.metadata.annotations?.[ownerAnnotation];
  const hasOwner = (each: Live): boolean => kept || controllerOf(each)?.uid === parent.reference.uid;

  let live = family.cached(ref);
  let entries = live ? entriesOf(live) : [];
  const isPredecessor = (entry: ManagedFieldsEntry): boolean => entry.manager === creatorOf(manager);
  const isOurs = (each: Live): boolean =>
    parent.isOperators(each) ||
    !!familyIn(each) ||
    entries.some(isPredecessor) ||
    !!each.metadata.annotations?.[hashAnnotation];
  if (live ? !(parent.isOperators(live) && parent.claims(live) && hasOwner(live)) : context.wasTaken) {
    live = await checkName(family, ref, live);
    entries = live?.metadata.managedFields ?? [];
    if (live && !hasOwner(live)) await family.confirmParent();
  }

  const hash = hashOf(child, live);
  const annotations = {
    ...(kept ? withKeepMarks(ref.metadata.annotations) : ref.metadata.annotations),
    [hashAnnotation]: hash,
  };
  const shardLabels = family.shardLabelsFor(ref.kind);
  const labels = { ...ref.metadata.labels, ...shardLabels, [childLabel]: parent.labelOf(sent) };
  const desired = withGrownSize(
    { ...sent, metadata: { ...ref.metadata, labels, annotations } },
    live,
    entries.filter((entry) => entry.manager !== manager && !isPredecessor(entry)),
  );
  const wanted = new Set(ref.metadata.ownerReferences?.map(({ uid }) => uid));
  const policy: Policy = {
    manager,
    force: true,
    isPredecessor,
    wasApplied: live?.metadata.annotations?.[hashAnnotation] === hash,
    adopt:
      live &&
      !isOurs(live) &&
      !entries.some((entry) => entry.manager === manager && entry.operation === 'Apply'),
    // An object can have only one controller, and a kept one would be collected with any owner.
    disown: live?.metadata.ownerReferences?.flatMap(({ uid, controller }) =>
      (kept || controller) && !wanted.has(uid) ? [uid] : [],
    ),
    mustApply: live && (!hasOwner(live) || !within(shardLabels ?? {}, live.metadata.labels ?? {})),
  };
  if (live && policy.wasApplied && settled.has(live)) return live;
  const step = decide(desired, live, entries, policy);
  if (step.action === 'refuse') throw refused(desired, step);
  if (step.action !== 'apply') return live as Live;

  const write = (): Promise<Live> =>
    carryOut(step, context, {
      kind: ref.kind,
      live,
      policy,
      writer: context.writer.because(reasonFor(live, policy)),
      exclusive: true,
      irreplaceable: child.holdsGenerated,
      holdsVolumes: (each) => context.holdsVolumes(each),
    });
  if (!live && !context.departed(ref)) return write();
  const rivals = async (): Promise<string[]> => {
    const now = await context.writer.find(ref);
    return now ? rivalsOf(desired, now, (name) => name === manager || name === creatorOf(manager)) : [];
  };
  const isNew = live && !policy.wasApplied;
  return context.correct(
    { ref, change: hash, before: live, isNew, undone: live ? 'changed back' : 'deleted', rivals },
    write,
  );
}

function reasonFor(live: Live | undefined, { adopt, wasApplied }: Policy): WriteReason {
  if (!live) return 'missing';
  return adopt ? 'adopted' : wasApplied ? 'drift' : 'rendering changed';
}

/** Asks the server who has the name, and gives the object if it is for us and `render` has seen it. */
async function checkName(family: Family, ref: Ref, cached: Live | undefined): Promise<Live | undefined> {
  const found = await family.lookUp(ref);
  if (found && !family.mayTake(found)) throw family.nameTaken(found);
  const changed =
    ref.kind.kind === 'Secret' && found?.metadata.resourceVersion !== cached?.metadata.resourceVersion;
  if (changed || found?.metadata.uid !== cached?.metadata.uid)
    throw new Found(
      `${describeObject({ kind: ref.kind.kind, metadata: ref.metadata })} changed during the pass`,
    );
  return found;
}

async function carryOut(step: Apply, context: ChildContext, props: ConvergeProps): Promise<Live> {
  const { kind, live, policy, writer } = props;
  const { object } = step;
  const log = (what: string): void => context.log.info({ object: describeObject(object) }, what);
  for (const warning of step.warnings) context.log.warn(`${describeObject(object)}: ${warning}`);
  try {
    const result = await converge(step, props);
    if (result.action === 'refuse')
      throw refused(object, result, live && !context.family.parent.isOperators(live));
    if (result.action === 'deleted') {
      log('Deleted, to be created again');
      if (!writer.stores)
        return { ...live, ...object, metadata: { ...live?.metadata, ...object.metadata } } as Live;
      return (
        result.lingering ??
        (await carryOut({ ...step, handOver: [] }, context, { ...props, live: undefined }))
      );
    }
    if (live && writer.stores && result.after.metadata.resourceVersion === live.metadata.resourceVersion)
      settled.add(live);
    else
      log(!live ? 'Created' : policy.adopt ? 'Adopted' : policy.wasApplied ? 'Corrected drift' : 'Updated');
    return result.after;
  } catch (error) {
    if (isNamespaceTerminating(error)) throw namespaceTerminating(object.metadata.namespace);
    const replaced = isApiError(error, 'Invalid') && error.message.includes('metadata.uid');
    if (replaced || isApiError(error, 'Conflict', 'AlreadyExists'))
      await checkName(context.family, { kind, metadata: object.metadata }, live);
    throw error;
  }
}

export function namespaceTerminating(namespace: string | undefined): Halt {
  const message = `Namespace ${namespace} is being deleted, so nothing is created in it`;
  return new Halt({ state: 'waiting', reason: 'NamespaceTerminating', message, requeueMs: pollMs });
}

function refused(
  object: Desired,
  { reason, message }: { reason: string; message: string },
  unwatched = false,
): Halt {
  const requeueMs = unwatched ? pollMs : undefined;
  return new Halt({ state: 'refused', reason, message: `${describeObject(object)}: ${message}`, requeueMs });
}
