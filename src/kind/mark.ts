import type { z } from 'zod';
import { canonical, NOTES, type Schema } from './openapi.js';

export const MARKER = 'opkit_marker';

export interface MarkerDef {
  readonly check: typeof MARKER;
  readonly keywords: Schema;
}

/**
 * A copy of `type` whose CRD schema gains `keywords`. They travel as a zod check that does nothing, because
 * zod carries checks through `.min()`, `.extend()` and the rest, where it would drop metadata.
 */
export function mark<T extends z.ZodType>(type: T, keywords: Schema): T {
  const def: MarkerDef = { check: MARKER, keywords };
  return type.check({ _zod: { def, check: () => undefined, onattach: [] } });
}

/** Adds `keywords` to `schema`. Rules and notes gather; any other keyword is replaced. */
export function addKeywords(schema: Schema, keywords: Schema): void {
  const rules = [
    ...(schema['x-kubernetes-validations'] ?? []),
    ...(keywords['x-kubernetes-validations'] ?? []),
  ];
  const groups = [...(schema[NOTES]?.groups ?? []), ...(keywords[NOTES]?.groups ?? [])];
  const rights = [...(schema[NOTES]?.rights ?? []), ...(keywords[NOTES]?.rights ?? [])];
  const notes = {
    ...schema[NOTES],
    ...keywords[NOTES],
    ...(groups.length > 0 && { groups }),
    ...(rights.length > 0 && {
      rights: [...new Map(rights.map((each) => [canonical(each), each])).values()],
    }),
  };
  Object.assign(
    schema,
    keywords,
    { [NOTES]: notes },
    rules.length > 0 && { 'x-kubernetes-validations': rules },
  );
}
