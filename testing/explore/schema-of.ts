import type { CustomResourceDefinition } from 'kubernetes-types/apiextensions/v1.js';
import { allow, type Api } from '../../src/control-plane/fixtures.js';
import { internalsOf, isCustomKind } from '../../src/kind/define.js';
import type { Schema } from '../../src/kind/openapi.js';
import { isSecret } from '../../src/kube/groups.js';
import { resourceName, type Kind } from '../../src/kube/kind.js';
import { isRecord } from '../../src/util/json.js';
import type { Resource } from './fields.js';

/** A kind's own schema, else its CRD's. That of a built-in kind lacks its rules, so the sample's fields stand for it. */
export async function schemaOf(plane: Api, kind: Kind, sample: Resource): Promise<Schema> {
  if (isCustomKind(kind)) return internalsOf(kind).schemas().root;
  const path = `/apis/apiextensions.k8s.io/v1/customresourcedefinitions/${resourceName(kind)}`;
  const crd = await plane.request<CustomResourceDefinition>('GET', path).catch(allow(404));
  const served = crd?.spec.versions.find(({ name }) => name === kind.version)?.schema?.openAPIV3Schema as
    Schema | undefined;
  if (served?.properties?.spec?.properties) return served;
  const shape = shapeOf(sample);
  if (!isSecret(kind) && resourceName(kind) !== 'configmaps') return shape;
  const data: Schema = { type: 'object', additionalProperties: { type: 'string' } };
  if (isSecret(kind)) data.additionalProperties = { type: 'string', format: 'byte' };
  return { ...shape, properties: { ...shape.properties, data } };
}

function shapeOf(value: unknown): Schema {
  if (Array.isArray(value)) return { type: 'array', items: shapeOf(value[0]) };
  if (isRecord(value)) {
    const properties = Object.entries(value).map(([key, inner]) => [key, shapeOf(inner)] as const);
    return { type: 'object', properties: Object.fromEntries(properties) };
  }
  return { type: typeof value === 'number' ? 'integer' : typeof value === 'boolean' ? 'boolean' : 'string' };
}
