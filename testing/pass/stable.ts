// What a pass has done, without what changes between runs or is the runtime's own business.
import { isDeepStrictEqual } from 'node:util';
import {
  checksumAnnotation,
  childLabel,
  finalizerOf,
  hashAnnotation,
  operatorLabel,
  ownerAnnotation,
} from '../../src/controller/ownership.js';
import { isRecordAnnotation, runAnnotation, scopeIn } from '../../src/controller/records.js';
import { without, type Desired } from '../../src/converge/desired.js';
import type { Write } from '../../src/converge/writer.js';
import { isSecret } from '../../src/kube/groups.js';
import { describeObject, type Live } from '../../src/kube/kind.js';
import { generatedAnnotation } from '../../src/kube/marks.js';
import { editable } from '../../src/util/frozen.js';
import { dig, isRecord, type Json } from '../../src/util/json.js';
import { parse, stringify } from '../../src/util/exact-json.js';

/** It is only in the runtime's marks, which a result leaves out. */
export const operatorName = 'run-pass';

const marks = [
  operatorLabel,
  childLabel,
  hashAnnotation,
  checksumAnnotation,
  ownerAnnotation,
  runAnnotation,
  generatedAnnotation,
];

const isOwnFinalizer = (name: string): boolean => !!scopeIn(operatorName, name, finalizerOf);

export function stableObject(object: Live | Desired, showSecrets: boolean): Desired {
  const { metadata, status, ...body } = editable(object) as Desired;
  const { uid, resourceVersion, generation, managedFields, ownerReferences, finalizers, ...named } = metadata;
  const kept = {
    ownerReferences: ownerReferences?.filter(({ controller }) => !controller),
    finalizers: finalizers?.filter((each) => !isOwnFinalizer(each)),
  };
  const lists = Object.entries(kept).filter(([, list]) => list?.length);
  const shown: Json = {
    ...body,
    metadata: { ...named, ...Object.fromEntries(lists) },
    status: stableStatus(status),
  };
  if (isSecret(object) && isRecord(body.data)) {
    const values = Object.entries(body.data).map(([key, value]) => [
      key,
      showSecrets ? Buffer.from(String(value), 'base64').toString() : '***',
    ]);
    Object.assign(shown, { data: undefined, stringData: Object.fromEntries(values) as Json });
  }
  const isMark = (_field: unknown, name: string): boolean =>
    marks.includes(name) || isRecordAnnotation(operatorName, name);
  const isEmptied = (field: unknown, name: string): boolean =>
    ['labels', 'annotations'].includes(name) && isDeepStrictEqual(field, {});
  return without(without(editable(shown), isMark), isEmptied) as Desired;
}

export function stableStatus(status: unknown): unknown {
  if (!isRecord(status)) return status;
  const { childKinds, opkit, ...rest } = status;
  return without(rest, (_field, name) => name === 'lastTransitionTime');
}

/** `edits` says whether the write changed more than the runtime keeps for itself. One that did not may have no text. */
export function describeWrite(
  write: Write,
  before: Live | undefined,
  after: Live | undefined,
  toSelf: boolean,
): { readonly text?: string; readonly edits?: boolean } {
  const name = describeObject((after ?? before) as Live);
  const statusOf = (object: Live | undefined): unknown => stableStatus(dig(object, 'status') ?? {});
  if (toSelf && write.verb === 'status' && isDeepStrictEqual(statusOf(before), statusOf(after))) return {};
  if (write.verb === 'status') return { text: `update status of ${name}`, edits: !toSelf };
  if (write.verb === 'patch' && write.subresource) return { text: `update status of ${name}`, edits: true };
  if (write.verb === 'delete') {
    const { propagationPolicy: policy, gracePeriodSeconds: grace } = write;
    const how = [policy !== 'Background' && policy, grace !== undefined && `grace period ${grace}s`].filter(
      Boolean,
    );
    return { text: `delete ${name}${how.length > 0 ? ` (${how.join(', ')})` : ''}`, edits: true };
  }
  if (write.verb !== 'apply' && write.verb !== 'patch') return { text: `${write.verb} ${name}`, edits: true };
  if (!before || !after) return { text: `create ${name}`, edits: true };
  if (!toSelf || !isDeepStrictEqual(stableObject(before, true), stableObject(after, true)))
    return { text: `update ${name}`, edits: true };
  const [was, is] = [before, after].map(({ metadata }) => !!metadata.finalizers?.some(isOwnFinalizer));
  return was === is ? {} : { text: `${is ? 'add finalizer to' : 'remove finalizer from'} ${name}` };
}

/** `result` as plain JSON, with `<generated>` for each of `random`. */
export function masked(result: object, random: ReadonlySet<string>): object {
  const hidden = [...random].sort((a, b) => b.length - a.length);
  const mask = (_name: string, value: unknown): unknown =>
    typeof value === 'string'
      ? hidden.reduce((text, each) => text.replaceAll(each, '<generated>'), value)
      : value;
  return parse<object>(stringify(result, { replacer: mask }));
}
