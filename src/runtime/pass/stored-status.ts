// Reading a resource's stored status.
import { isDeepStrictEqual } from 'node:util';
import { conditionsOf, type Resource, type Status } from '../../controller/status.js';
import { isCustomKind, type CustomKind } from '../../kind/define.js';
import { admitStatus } from '../../kind/validate/admit.js';
import type { Kind, Live } from '../../kube/kind.js';

/** The resource without what the runtime keeps in its status for itself. */
export function asAuthorSees(kind: CustomKind, live: Resource): Live {
  if (!live.status?.childKinds && !live.status?.opkit && live.status?.observedGeneration !== -1) return live;
  const { status: { childKinds, opkit, ...status } = {}, ...rest } = live;
  if (status.observedGeneration !== -1) return Object.freeze({ ...rest, status: Object.freeze(status) });
  const unwritten = isDeepStrictEqual(status, admitStatus(kind, { observedGeneration: -1 }).value);
  return Object.freeze(unwritten ? rest : { ...rest, status: { ...status, observedGeneration: undefined } });
}

/** The author's own fields. */
export function storedFields(kind: Kind, { status }: Resource): Status {
  const { conditions, observedGeneration, childKinds, opkit, ...fields } = status ?? {};
  return isCustomKind(kind) ? validFields(kind, fields) : fields;
}

/** Without what its schema now refuses, which would block every later write. */
export function validPart(kind: CustomKind, stored: Status | undefined): Status {
  const conditions = conditionsOf(stored).filter((condition) => isValid(kind, { conditions: [condition] }));
  return { ...validFields(kind, { ...stored }), conditions };
}

function validFields(kind: CustomKind, fields: object): Status {
  return Object.fromEntries(
    Object.entries(fields).filter(([name, value]) => isValid(kind, { [name]: value as unknown })),
  );
}

function isValid(kind: CustomKind, status: object): boolean {
  return admitStatus(kind, status).issues.length === 0;
}
