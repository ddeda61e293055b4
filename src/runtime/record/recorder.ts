import { channel } from 'node:diagnostics_channel';
import { readyCondition } from '../../controller/status.js';
import { fitMessage } from '../../kube/refusal.js';
import type { Cache, Change } from '../cache/cache.js';
import type { RunningPass } from '../reconcile/pass.js';
import type { Redactor } from '../redactor.js';
import type { Result } from '../reconcile/result.js';
import { describeSelfTriggering } from './describe.js';
import { History } from './history.js';
import { SelfTriggering } from './self-triggering.js';
import { nameOf, plain, triggerOf, withTrigger, type Pending } from './triggers.js';
import { passChannel, triggerTypes, type PassRecord, type Trigger, type TriggerType } from './types.js';

const maxMessage = 500;
const listeners = channel(passChannel);

/** What one controller's queue would forget: why each key is in it, and what came of the last passes. */
export class Recorder {
  readonly history = new History();
  /** How many triggers there have been. */
  readonly counts = Object.fromEntries(triggerTypes.map((type) => [type, 0])) as Record<TriggerType, number>;
  /** By key, the reason of each resource that its last pass has left not ready. */
  readonly unready = new Map<string, string>();
  private readonly pending = new Map<string, Pending>();
  private readonly selfTriggering = new SelfTriggering();
  /** One change may wake thousands of resources. */
  private latest?: { readonly change: Change; readonly pending: Pending };

  triggered(key: string, type: TriggerType): void {
    this.add(key, plain[type]);
  }

  changed(key: string, type: TriggerType, cache: Cache, change: Change): void {
    if (this.latest?.change !== change || this.latest.pending.triggers[0]?.type !== type)
      this.latest = { change, pending: { triggers: [triggerOf(type, cache, change)] } };
    this.add(key, this.latest.pending);
  }

  /** Call as a pass starts. Triggers that come later are the next one's. */
  take(key: string): Pending {
    const pending = this.pending.get(key) ?? { triggers: [] };
    this.pending.delete(key);
    this.latest = undefined;
    return pending;
  }

  finished(pass: RunningPass, pending: Pending, result: Result, durationMs: number): PassRecord {
    const { key, journal, self, services, secrets } = pass;
    const { state, reason, message, requeueMs } = result;
    const triggers = blanked(pending.triggers, secrets);
    const writes = blanked(journal.writes, secrets);
    const now = Date.now();
    const looping = this.selfTriggering.after(key, { triggers, writes }, pass.manager, now);
    const record: PassRecord = {
      id: journal.id,
      traceId: journal.traceId,
      controller: services.controller.name,
      object: nameOf(self.kind, self.live.metadata),
      generation: pass.generation,
      started: timeOf(Math.round(now - durationMs)),
      durationMs: Math.round(durationMs * 10) / 10,
      triggers,
      moreTriggers: pending.moreTriggers,
      writes,
      moreWrites: journal.moreWrites,
      result: { state, reason, message: fitMessage(message, maxMessage), requeueMs },
      selfTriggering: looping?.rewritten,
    };

    // The author's own condition may say that it is not ready although the pass went well.
    const isReady =
      state === 'ready' &&
      !(services.controller.definition.writesStatus && readyCondition(self.live.status)?.status === 'False');
    if (isReady) this.unready.delete(key);
    else if (!result.raced) this.unready.set(key, reason);
    this.history.add(key, JSON.stringify(record), !this.unready.has(key));

    if (services.log.isLevelEnabled('debug')) {
      const { id, traceId, controller, object, started, ...fields } = record;
      pass.log.debug(fields, 'Pass finished');
    }
    if (listeners.hasSubscribers) listeners.publish(record);
    if (looping?.isNews) pass.log.warn(describeSelfTriggering(record));
    return record;
  }

  /** For a resource that is gone. */
  forget(key: string): void {
    this.pending.delete(key);
    this.unready.delete(key);
    this.history.take(key);
    this.selfTriggering.forget(key);
  }

  private add(key: string, one: Pending): void {
    const trigger = one.triggers[0] as Trigger;
    const before = this.pending.get(key);
    this.counts[trigger.type]++;
    this.pending.set(key, before ? withTrigger(before, trigger) : one);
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
