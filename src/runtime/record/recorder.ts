import { channel } from 'node:diagnostics_channel';
import type { Explained } from '../../controller/cause.js';
import type { Controller, Log } from '../../controller/define.js';
import { readyCondition, type Resource } from '../../controller/status.js';
import { keyOf, nameOf } from '../../kube/kind.js';
import { fitMessage } from '../../kube/refusal.js';
import type { Cache, Change } from '../cache/cache.js';
import type { Redactor } from '../redactor.js';
import { describeSelfTriggering } from './describe.js';
import { History } from './history.js';
import type { Journal } from './journal.js';
import { selfTriggering, type Streak } from './self-triggering.js';
import { plain, triggerOf, withTrigger, type Pending } from './triggers.js';
import { passChannel, triggerTypes, type PassRecord, type Trigger, type TriggerType } from './types.js';

/** What the recorder keeps of one resource. */
export interface Recorded {
  /** Why it is in the queue. */
  pending?: Pending;
  /** The reason, if its last pass has left it not ready. */
  unready?: string;
  paused?: boolean;
  rewrites?: Streak;
}

export interface FinishedPass {
  readonly controller: Controller;
  readonly manager: string;
  /** As the pass has left it. */
  readonly self: Resource;
  /** Of the spec that it acted on. */
  readonly generation: number | undefined;
  readonly triggers: Pending;
  readonly journal: Journal;
  readonly result: Explained & { readonly requeueMs?: number; readonly raced?: boolean };
  readonly durationMs: number;
  readonly secrets: Redactor;
  readonly log: Log;
  /** Each pass is logged. */
  readonly verbose: boolean;
}

const maxMessage = 500;
const listeners = channel(passChannel);

/** What one controller's queue would forget: why each key is in it, and what came of the last passes. */
export class Recorder {
  /** It has one limit of size for all resources, so it is no part of any one's state. */
  readonly history = new History();
  /** How many triggers there have been. */
  readonly counts = Object.fromEntries(triggerTypes.map((type) => [type, 0])) as Record<TriggerType, number>;
  /** One change may wake thousands of resources. */
  private latest?: { readonly change: Change; readonly pending: Pending };

  triggered(state: Recorded, type: TriggerType): void {
    this.add(state, plain[type]);
  }

  changed(state: Recorded, type: TriggerType, cache: Cache, change: Change): void {
    if (this.latest?.change !== change || this.latest.pending.triggers[0]?.type !== type)
      this.latest = { change, pending: { triggers: [triggerOf(type, cache, change)] } };
    this.add(state, this.latest.pending);
  }

  /** Call as a pass starts. Triggers that come later are the next one's. */
  take(state: Recorded): Pending {
    const pending = state.pending ?? { triggers: [] };
    state.pending = this.latest = undefined;
    return pending;
  }

  finished(recorded: Recorded, pass: FinishedPass): PassRecord {
    const { controller, self, journal, result, durationMs, secrets, log } = pass;
    const { state, reason, message, cause, requeueMs } = result;
    const triggers = blanked(pass.triggers.triggers, secrets);
    const writes = blanked(journal.writes, secrets);
    const now = Date.now();
    const looping = selfTriggering(recorded, { triggers, writes }, pass.manager, now);
    const record: PassRecord = {
      id: journal.id,
      traceId: journal.traceId,
      controller: controller.name,
      object: nameOf(self),
      generation: pass.generation,
      started: timeOf(Math.round(now - durationMs)),
      durationMs: Math.round(durationMs * 10) / 10,
      triggers,
      moreTriggers: pass.triggers.moreTriggers,
      writes,
      moreWrites: journal.moreWrites,
      result: { state, reason, message: fitMessage(message, maxMessage), cause, requeueMs },
      selfTriggering: looping?.rewritten,
    };

    // The author's own condition may say that it is not ready although the pass went well.
    const isReady =
      state === 'ready' &&
      !(controller.definition.writesStatus && readyCondition(self.status)?.status === 'False');
    if (isReady) recorded.unready = undefined;
    else if (!result.raced) recorded.unready = reason;
    recorded.paused = cause?.code === 'Paused' || undefined;
    this.history.add(keyOf(self.metadata), JSON.stringify(record), !recorded.unready);

    if (pass.verbose) {
      const { id, traceId, controller, object, started, ...fields } = record;
      log.debug(fields, 'Pass finished');
    }
    if (listeners.hasSubscribers) listeners.publish(record);
    if (looping?.isNews) log.warn(describeSelfTriggering(record));
    return record;
  }

  private add(state: Recorded, one: Pending): void {
    const trigger = one.triggers[0] as Trigger;
    this.counts[trigger.type]++;
    state.pending = state.pending ? withTrigger(state.pending, trigger) : one;
  }
}

let second = { at: NaN, text: '' };

/** `toISOString` is slow enough to show in a profile, so it runs once a second. */
function timeOf(ms: number): string {
  const at = ms - (ms % 1000);
  if (at !== second.at) second = { at, text: new Date(at).toISOString().slice(0, -4) };
  return `${second.text}${String(ms - at).padStart(3, '0')}Z`;
}

/** A map's key or an item's name may have been made from a Secret. */
function blanked<T extends { readonly fields?: readonly string[] }>(
  items: readonly T[],
  secrets: Redactor,
): readonly T[] {
  if (secrets.empty) return items;
  return items.map((item) => ({ ...item, fields: item.fields?.map((field) => secrets.redact(field)) }));
}
