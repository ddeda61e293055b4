// Reading another project's schema. The API server takes a null in place of any keyword as "absent".
import type { Crd } from '../../src/kind/compile/crd.js';
import type { Schema } from '../../src/kind/openapi.js';
import { isRecord } from '../../src/util/json.js';

export type Version = Crd['spec']['versions'][number];

const freeForm = 'x-kubernetes-preserve-unknown-fields';

/** The versions that clients can use, or else the stored one. The first is the stored one, if that is served. */
export function servedVersions({ spec: { versions } }: Crd): Version[] {
  const ordered = versions.toSorted((a, b) => Number(!!b.storage) - Number(!!a.storage));
  return ordered.some(({ served }) => served) ? ordered.filter(({ served }) => served) : ordered.slice(0, 1);
}

export function fieldsOf(schema: Schema): [string, Schema][] {
  return Object.entries(schema.properties ?? {});
}

/** The fields that must be written. One with a default may be left out. */
export function requiredOf({ required, properties }: Schema): string[] {
  return (required ?? []).filter((key) => (properties?.[key]?.default ?? undefined) === undefined);
}

/** The schema of a map's values. */
export function valuesOf({ additionalProperties }: Schema): Schema | undefined {
  return isRecord(additionalProperties) ? additionalProperties : undefined;
}

/** A list that keeps unknown fields keeps those of its items. */
export function itemsOf(schema: Schema): Schema {
  return { ...schema.items, ...(schema[freeForm] && { [freeForm]: true }) };
}

/** Whether it keeps fields that it does not name. */
export function isOpen(schema: Schema): boolean {
  // In another project's CRD this can also be a boolean.
  const additionalProperties: unknown = schema.additionalProperties;
  return Boolean(
    schema[freeForm] || schema['x-kubernetes-embedded-resource'] || additionalProperties === true,
  );
}

/** `name`, or else that with the lowest number after it that is not taken. */
export function unusedName(name: string, isTaken: (name: string) => boolean): string {
  let candidate = name;
  for (let count = 2; isTaken(candidate); count++) candidate = `${name}${count}`;
  return candidate;
}
