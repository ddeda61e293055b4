// A broken law, and how it is put to the author.
import { isDeepStrictEqual } from 'node:util';
import { stringify } from '../../src/util/exact-json.js';
import { differingPaths, nameOfPath, valueAt } from '../field-path.js';
import type { History, Resource } from './fields.js';

/** Each law, and what most often mends it. */
const laws = {
  'no throw': [
    'No valid spec makes a pass throw.',
    'Handle this spec, refuse it in the schema, or throw a TerminalError that says what is wrong.',
  ],
  'valid children': [
    'No valid spec renders a child that the server refuses.',
    'Derive a valid value (for a name, with childName()), refuse this spec in the schema, or throw a TerminalError.',
  ],
  rest: [
    'Every valid spec comes to rest.',
    'Keep clocks, counters and random values out of children and status, write only what differs, and keep requeueAfter well above zero.',
  ],
  history: [
    'The result depends on the spec, not on the way there: an updated resource ends as a new one does.',
    'Derive every object and status from the spec in each pass, and remove what it no longer asks for. Throw a TerminalError for a change that cannot be made. Put what is meant to stay in "ignore".',
  ],
  recovery: [
    'Going back from a refused spec recovers.',
    'Judge the spec anew in each pass, and let nothing that a refusal has written stand in the way.',
  ],
  volumes: [
    'No edit deletes a volume, or leaves its data behind.',
    'Name a claim after the resource alone, and let the runtime keep it. If the loss is meant, put the field in explore\'s "skip".',
  ],
  'generated values': [
    'No edit changes a generated value.',
    'Use pass.generated(), with a name that the spec cannot change. If the field is meant to rotate it, put it in explore\'s "skip".',
  ],
  deletion: [
    'Deletion leaves nothing behind.',
    'Render the object, give it an owner reference, or delete it in finalize, also when the spec no longer names it.',
  ],
} as const;

/** The law of history, and what mends it, where it holds until the operator is disturbed. */
const disturbances = {
  stale: [
    'A stale view leaves no trace once the cache has caught up.',
    'A read may be out of date. Judge anew in each pass, and record nothing for good on the word of one read.',
  ],
  replaced: [
    'A resource that is created again ends as a new one does.',
    'Tell resources apart by metadata.uid, and expect to find what an earlier one of that name has left.',
  ],
  crash: [
    'A crash after any write ends as no crash does.',
    'Check for each object on its own: that one write was made does not show that the next was.',
  ],
} as const;

export type Law = keyof typeof laws;

export interface Finding {
  readonly law: Law;
  readonly history: History;
  /** The last of those is no update: the resource is deleted, and created again. */
  readonly isRecreated?: boolean;
  /** It shows when the resource is deleted after the last of those. */
  readonly isDeleted?: boolean;
  readonly difference: string;
  readonly disturbance?: Disturbance;
  /** What mends it, where that is known better than the law says. */
  readonly advice?: string;
}

/** What else was done to the operator. */
export interface Disturbance {
  readonly type: keyof typeof disturbances;
  /** Such as `when its cache of secrets is stale`. */
  readonly when: string;
}

/** Of one letter, as made-up long names and texts have. */
export const longRun = /(\w)\1{23,}/g;

/** With each long run counted instead of spelled out. */
function shortened(text: string): string {
  return text.replace(longRun, (run, letter: string) => `${letter}…(${run.length} times)`);
}

export function show(value: unknown): string {
  return value === undefined ? 'unset' : shortened(stringify(value));
}

function body({ apiVersion, kind, ...rest }: Resource): string {
  return show(rest);
}

export function describeFinding(finding: Finding, seed: number): string {
  const { law, history, isRecreated, isDeleted, difference, disturbance } = finding;
  // The steps before it had the same disturbance, and were right.
  const type = isRecreated ? 'replaced' : disturbance?.type;
  const [rule, advice] = type && law === 'history' ? disturbances[type] : laws[law];
  const steps = history.flatMap((resource, index) => {
    if (isRecreated && index === history.length - 1) return `Then delete it, and create: ${body(resource)}`;
    if (isDeepStrictEqual(resource, history[index - 1])) return [];
    return `${index === 0 ? 'Create:' : 'Then:  '} ${body(resource)}`;
  });
  const [to, from] = history.toReversed();
  const changes = (from && !isRecreated ? differingPaths(from, to) : []).map(
    (path) => `${nameOfPath(path)} from ${show(valueAt(from, path))} to ${show(valueAt(to, path))}`,
  );
  return [
    `${to?.kind} breaks this law${disturbance ? ` ${disturbance.when}` : ''}: ${rule}`,
    ...steps,
    ...(changes.length > 0 ? [`The edit: ${changes.join(', ')}`] : []),
    ...(isDeleted ? ['Then delete it.'] : []),
    shortened(difference),
    finding.advice ?? advice,
    `Replay it with explore: { seed: ${seed} }.`,
  ].join('\n');
}
