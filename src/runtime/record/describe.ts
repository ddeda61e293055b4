// A recorded pass in words.
import { hashAnnotation } from '../../controller/ownership.js';
import { clip } from '../../util/text.js';
import type { ObjectName } from '../../kube/kind.js';
import { appliedAnnotation } from '../../kube/marks.js';
import type { PassRecord, Trigger, TriggerType, WriteRecord } from './types.js';

const shown = 3;
const ownMarks = [hashAnnotation, appliedAnnotation].map((name) => `metadata.annotations[${name}]`);
const plainWords: Partial<Record<TriggerType, string>> = { start: 'start-up', outside: 'outside event' };

/** One line: `Redis default/cache: TRIGGERS -> WRITES -> RESULT (12 ms)`. */
export function describePass(pass: PassRecord): string {
  const { object, triggers, writes, result, durationMs } = pass;
  const name = (other: ObjectName): string => nameBeside(other, object);
  const because = list(
    triggers.map((trigger) => describeTrigger(trigger, name)),
    '; ',
    pass.moreTriggers,
  );
  const wrote = list(
    writes.map((write) => describeWrite(write, name)),
    '; ',
    pass.moreWrites,
    2 * shown,
  );
  const message = result.message && `: ${clip(result.message, 200)}`;
  const outcome = result.state === 'ready' ? 'ready' : `${result.state}, ${result.reason}${message}`;
  const line = `${nameBeside(object)}: ${because} -> ${wrote || 'no writes'} -> ${outcome} (${Math.round(durationMs)} ms)`;
  // Names and messages are other people's text, and this goes to a terminal.
  return line.replace(/\p{Cc}+/gu, ' ');
}

export function describeSelfTriggering({ object, selfTriggering = [] }: PassRecord): string {
  const what = selfTriggering.map(
    (each) => `${list(each.fields, ', ')} of ${nameBeside(each.object, object)}`,
  );
  return `${nameBeside(object)} keeps triggering itself: each pass writes another value to ${list(what, ' and ')}. Look for a clock, a counter or a random value in the controller`;
}

function describeTrigger(
  { type, object, change, fields = [], managers = [] }: Trigger,
  name: (object: ObjectName) => string,
): string {
  if (!object) return plainWords[type] ?? type;
  const what = fields.length > 0 ? `${list(fields, ', ')} changed` : change;
  const by = managers.length > 0 ? ` by ${managers.join(' and ')}` : '';
  return `${type === 'resource' ? '' : `${name(object)} `}${what}${by}`;
}

function describeWrite(
  { verb, object, why, fields = [], error }: WriteRecord,
  name: (object: ObjectName) => string,
): string {
  const failed = error ? ` failed with ${error}` : '';
  if (verb === 'status') return `status${failed}`;
  const changed = list(
    fields.filter((field) => !ownMarks.includes(field)),
    ', ',
  );
  return `${verb} ${name(object)} (${why}${changed && `: ${changed}`})${failed}`;
}

/** Without the namespace, where that is the resource's own. */
function nameBeside({ kind, namespace, name }: ObjectName, self?: ObjectName): string {
  return namespace && namespace !== self?.namespace ? `${kind} ${namespace}/${name}` : `${kind} ${name}`;
}

function list(items: readonly string[], separator: string, unlisted = 0, limit = shown): string {
  const rest = Math.max(0, items.length - limit) + unlisted;
  return (
    items.slice(0, limit).join(separator) +
    (rest > 0 ? ` and ${rest}${items.includes('…') ? ' or' : ''} more` : '')
  );
}
