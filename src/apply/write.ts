// Writes one object, and reports what that changed.
import { isDeepStrictEqual } from 'node:util';
import type { ManagedFieldsEntry } from 'kubernetes-types/meta/v1.js';
import { isApiError } from '../client/errors.js';
import { converge, type Converged, type ConvergeProps } from '../converge/converge.js';
import { decide, type Policy } from '../converge/decide.js';
import { toApplied } from '../converge/desired.js';
import { recreate } from '../converge/recreate.js';
import { conflictsOf, immutableFields } from '../converge/refusals.js';
import { VolumeFinder } from '../converge/volumes.js';
import { describeObject, type KubeObject, type Live } from '../kube/kind.js';
import type { Frozen } from '../util/frozen.js';
import { applyClassic, isClassic } from './classic.js';
import { content } from './content.js';
import { whyNotGone } from './delete.js';
import { managerOf, type ApplyOptions } from './options.js';
import type { ObjectResult } from './result.js';
import type { Run, Target } from './run.js';

const maxConflicts = 10;

/** What became of one object, or would. */
export interface Effect {
  readonly action: ObjectResult['action'];
  readonly before?: Live;
  readonly after?: Frozen<KubeObject>;
}

/** Undefined when the failure is already reported. */
export async function write(
  run: Run<ApplyOptions>,
  target: Target,
  before: Live | undefined,
): Promise<Effect | undefined> {
  for (let conflicts = 0; ; conflicts++) {
    try {
      const result = await send(run, target, before);
      if (result.action === 'refuse') throw new Error(result.message);
      if (result.action === 'applied' && result.after.metadata.deletionTimestamp)
        throw beingDeleted(result.after);
      if (!before) return { action: 'created', after: result.after };
      if (result.action === 'applied')
        return {
          action: isSame(before, result.after, target) ? 'unchanged' : 'configured',
          before,
          after: result.after,
        };
      if (!run.writer.stores) return { action: 'recreated', before, after: result.after };
      const { uid } = before.metadata;
      await run.until([target], (_target, live) => whyNotGone(live, uid));
      if (run.actionOf(target) === 'failed') return undefined;
      return { action: 'recreated', before, after: (await write(run, target, undefined))?.after };
    } catch (error) {
      const raced =
        isApiError(error, 'Conflict', 'AlreadyExists') || (before && isApiError(error, 'NotFound'));
      if (!raced || conflictsOf(error).length > 0 || conflicts === maxConflicts) throw error;
      before = await run.find(target);
    }
  }
}

async function send(run: Run<ApplyOptions>, target: Target, live: Live | undefined): Promise<Converged> {
  const { options, writer } = run;
  const { signal } = options;
  const policy: Policy = {
    manager: managerOf(options),
    force: !!options.forceConflicts,
    isPredecessor: (entry) => isClassic(entry) || isDisabledEnforcer(entry, target.object),
  };
  const props: ConvergeProps = {
    kind: target.kind,
    live,
    policy,
    writer,
    // The server merges an update, and finds conflicts itself. But what has appeared meanwhile was never looked at.
    exclusive: !live,
    holdsVolumes: (each) => new VolumeFinder(run.client, signal).holdsVolumes(each),
    signal,
  };
  const classic = options.serverSide === false;
  const step = decide(target.object, live, live?.metadata.managedFields ?? [], policy);
  if (step.action === 'hold') throw beingDeleted(live as Live);
  if (classic) {
    try {
      return { action: 'applied', after: await applyClassic(run, target, live) };
    } catch (error) {
      const fields = immutableFields(error);
      if (!live || fields.length === 0) throw error;
      return recreate(
        toApplied(target.object, undefined, () => undefined),
        { ...props, live },
        fields,
      );
    }
  }
  if (step.action === 'refuse') return step;
  if (step.action !== 'apply') return { action: 'applied', after: live as Live };
  for (const warning of step.warnings) options.onWarning?.(`${describeObject(target.object)}: ${warning}`);
  return converge(step, props);
}

function beingDeleted(live: Live): Error {
  return new Error(`${whyNotGone(live, live.metadata.uid)}; apply it again when it is gone`);
}

/**
 * AKS rewrites the namespaceSelector of each webhook, and so comes to own it. An annotation stops that, but gives
 * back no field, and the apply that brings the annotation would itself conflict.
 */
function isDisabledEnforcer({ manager }: ManagedFieldsEntry, { metadata }: KubeObject): boolean {
  return (
    manager === 'admissionsenforcer' && metadata.annotations?.['admissions.enforcer/disabled'] === 'true'
  );
}

/** Whether the stored object is as it was. Its version may have moved all the same, for a write of its status. */
function isSame(before: Live, after: Live, target: Target): boolean {
  // The paths of one version of a kind say nothing about those of another.
  const moved = before.metadata.managedFields?.some(
    ({ apiVersion }) => apiVersion !== target.object.apiVersion,
  );
  const record = ({ metadata: { generation, managedFields = [] } }: Live): unknown => [
    generation,
    new Set(
      managedFields.flatMap(({ manager, subresource, fieldsV1 }) =>
        subresource ? [] : [[manager, moved || fieldsV1]],
      ),
    ),
  ];
  return (
    isDeepStrictEqual(content(before, target), content(after, target)) &&
    isDeepStrictEqual(record(before), record(after))
  );
}
