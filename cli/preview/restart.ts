import { isDeepStrictEqual } from 'node:util';
import type { Live } from '../../src/kube/kind.js';
import { checksumAnnotation } from '../../src/controller/ownership.js';
import { groupKindOf, isBuiltIn } from '../../src/kube/groups.js';
import { editable } from '../../src/util/frozen.js';
import { dig, isRecord } from '../../src/util/json.js';

/** What a change does to running Pods. `maybe` is up to the controller of another project's kind. */
export interface Restart {
  readonly certainty: 'yes' | 'maybe' | 'later';
  readonly reason: string;
}

export function restartOf(before: Live, after: Live): Restart | undefined {
  if (!isBuiltIn(after)) {
    if (isDeepStrictEqual(podSettings(dig(before, 'spec')), podSettings(dig(after, 'spec'))))
      return undefined;
    return { certainty: 'maybe', reason: 'its Pod settings change, and its own operator decides' };
  }
  if (!/^(Deployment|StatefulSet|DaemonSet)\.apps$/.test(groupKindOf(after))) return undefined;
  const [old, fresh] = [dig(before, 'spec', 'template'), dig(after, 'spec', 'template')];
  if (isDeepStrictEqual(old, fresh) || [before, after].some((each) => dig(each, 'spec', 'replicas') === 0))
    return undefined;
  const reason = isDeepStrictEqual(withoutChecksum(old), withoutChecksum(fresh))
    ? 'a ConfigMap or Secret that it uses changes'
    : 'its Pod template changes';
  if (dig(after, 'spec', 'paused')) return { certainty: 'later', reason: `${reason}, but it is paused` };
  if (dig(after, 'spec', 'updateStrategy', 'type') === 'OnDelete')
    return { certainty: 'later', reason: `${reason}, but its strategy is OnDelete` };
  return { certainty: 'yes', reason };
}

function withoutChecksum(template: unknown): unknown {
  const { metadata, ...rest } = editable(template) as { metadata?: { annotations?: object } };
  return {
    ...rest,
    metadata: { ...metadata, annotations: { ...metadata?.annotations, [checksumAnnotation]: '' } },
  };
}

/** The fields, at any depth, under which custom kinds commonly say how their Pods run. */
function podSettings(value: unknown): unknown[] {
  if (Array.isArray(value)) return value.flatMap(podSettings);
  return Object.entries(isRecord(value) ? value : {}).flatMap(([key, inner]) =>
    /^(podTemplate|template|resources|image|version|config|env)$/.test(key) ? [inner] : podSettings(inner),
  );
}
