// The schemas behind `schema.k8s()`, and the TypeScript type of each, from an API server's OpenAPI documents.
import type { APIResourceList } from 'kubernetes-types/meta/v1.js';
import type { ControlPlane } from '../src/control-plane/types.js';
import type { Definition, FieldType } from '../src/kind/k8s/k8s.js';
import type { Schema } from '../src/kind/openapi.js';
import { aliasOf, formatted, isTyped, placeOf } from './newer-fields.js';

type Plane = Pick<ControlPlane, 'request' | 'version'>;
type Source = Schema & { $ref?: string; 'x-kubernetes-group-version-kind'?: { kind: string }[] };
type Resource = NonNullable<Definition['resource']>;

/** These have no fields, and `k8s.ts` spells them out. */
const scalars: Record<string, string> = {
  Quantity: 'Quantity',
  IntOrString: 'IntOrString',
  Time: 'Time',
  MicroTime: 'Time',
  RawExtension: 'RawExtension',
};
/** Where groups share a name, the first of these has it plain. Among others, the first in the alphabet does. */
const preferred = ['core/v1', 'meta/v1', 'autoscaling/v2', 'rbac/v1'];
/** The API server sets the rest itself. With `namespace`, a writer could send a child where they have no rights. */
const metadataFields = ['name', 'generateName', 'labels', 'annotations', 'finalizers', 'creationTimestamp'];

/** Older servers require these, and so does `kubernetes-types`. */
const alsoRequired: Record<string, string[]> = {
  StatefulSetSpec: ['serviceName'],
  NetworkPolicySpec: ['podSelector'],
};

async function read(
  plane: Plane,
): Promise<{ sources: Record<string, Source>; resources: Map<string, Resource> }> {
  // The index is JSON, but is served as text.
  const index = JSON.parse(await plane.request<string>('GET', '/openapi/v3')) as { paths: object };
  const sources: Record<string, Source> = {};
  const resources = new Map<string, Resource>();
  for (const path of Object.keys(index.paths)) {
    const [, group = ''] = /^(?:api|apis\/(\w+|[\w.]+\.k8s\.io))\/v\d+$/.exec(path) ?? [undefined, '-'];
    if (group === '-') continue;
    const { components } = await plane.request<{ components: { schemas: object } }>(
      'GET',
      `/openapi/v3/${path}`,
    );
    Object.assign(sources, components.schemas);
    const module = `${group.split('.')[0] || 'core'}/${path.split('/').at(-1)}`;
    for (const { name, kind, namespaced, verbs } of (await plane.request<APIResourceList>('GET', `/${path}`))
      .resources)
      if (verbs.includes('create') && !name.includes('/'))
        resources.set(`${module}.${kind}`, { group, plural: name, namespaced });
  }
  return { sources, resources };
}

function referenceIn(source: Source): string | undefined {
  return ((source.allOf?.[0] ?? source) as Source).$ref?.split('/').at(-1);
}

/** The name of each definition: `Event`, and for the other one `events/v1.Event`. */
function namesOf(ids: readonly string[]): Map<string, string> {
  const rank = (id: string): number => preferred.indexOf(placeOf(id).module) + 1 || 9;
  const byName = new Map<string, string>();
  for (const id of ids.toSorted().sort((a, b) => rank(a) - rank(b))) {
    const { module, name } = placeOf(id);
    byName.set(byName.has(name) ? `${module}.${name}` : name, id);
  }
  return new Map([...byName].sort(([a], [b]) => (a < b ? -1 : 1)).map(([name, id]) => [id, name]));
}

/** Lists of objects, and the API's own machinery, are no part of any object. */
function isWanted(
  id: string,
  { properties = {}, 'x-kubernetes-group-version-kind': kinds }: Source,
): boolean {
  const isProtocol = placeOf(id).module === 'meta/v1' ? kinds !== undefined : kinds && 'items' in properties;
  return isTyped(id) && Object.keys(properties).length > 0 && !isProtocol;
}

export async function builtInSchemas(plane: Plane): Promise<Record<string, string>> {
  const { sources, resources } = await read(plane);
  const names = namesOf(Object.keys(sources).filter((id) => isWanted(id, sources[id]!)));

  // A CRD's list keys must be required, or have a default.
  const keyFields = new Set<Source>();
  function keysOf({ items = {}, 'x-kubernetes-list-map-keys': keys }: Source): string[] | undefined {
    const { properties = {}, required = [] } = sources[referenceIn(items) ?? ''] ?? {};
    const optional = keys?.filter((key) => !required.includes(key)).map((key) => properties[key]!) ?? [];
    if (optional.some((field) => field.default === undefined)) return undefined;
    for (const field of optional) keyFields.add(field);
    return keys;
  }
  for (const id of names.keys()) Object.values(sources[id]!.properties!).forEach(keysOf);

  function typeOf(source: Source): FieldType {
    const { type = 'any', format, items, additionalProperties } = source;
    const id = referenceIn(source);
    if (id) return names.get(id) ?? scalars[placeOf(id).name] ?? typeOf({ type: sources[id]!.type });
    if (items) {
      const set = source['x-kubernetes-list-type'] === 'set' || undefined;
      return { list: typeOf(items), keys: keysOf(source), set };
    }
    if (additionalProperties)
      return {
        map: typeOf(additionalProperties),
        atomic: source['x-kubernetes-map-type'] === 'atomic' || undefined,
      };
    // Any other default is left to the API server, which sets it on the child.
    const fallback = keyFields.has(source) ? (source.default as string) : undefined;
    if (source.enum || fallback !== undefined) return { enum: source.enum as string[], default: fallback };
    return type === 'object' ? 'RawExtension' : type === 'number' ? type : (format ?? type);
  }

  const definitions = [...names].map(([id, name]): [string, Definition] => {
    const { properties = {}, required, 'x-kubernetes-map-type': mapType } = sources[id]!;
    const { module, name: plain } = placeOf(id);
    const kept = Object.entries(properties).filter(
      ([key]) => name !== 'ObjectMeta' || metadataFields.includes(key),
    );
    return [
      name,
      {
        fields: Object.fromEntries(kept.map(([key, field]) => [key, typeOf(field)])),
        required: alsoRequired[name] ? [...(required ?? []), ...alsoRequired[name]] : required,
        atomic: mapType === 'atomic' || undefined,
        resource: resources.get(`${module}.${plain.replace(/Spec$/, '')}`),
      },
    ];
  });

  const keysHolding = (name: string): string[] =>
    definitions.flatMap(([, { fields }]) =>
      Object.keys(fields).filter((key) => JSON.stringify(fields[key]).includes(`"${name}"`)),
    );
  const texts = keysHolding('string');
  const quantities = [...new Set(keysHolding('Quantity'))].filter((key) => !texts.includes(key)).sort();

  const header = [
    `// From the OpenAPI documents of Kubernetes ${plane.version.split('.', 2).join('.')}: copyright The Kubernetes Authors, Apache-2.0.`,
    '// Written by scripts/built-in-types.ts. Do not edit.',
  ];
  const modules = [...new Set([...names.keys()].map((id) => placeOf(id).module))].sort();
  const bare = (json: string): string => json.replace(/"(\w+)":/g, '$1:');
  return {
    'src/kind/k8s/definitions.ts': await formatted(
      [
        ...header,
        "import type { Definition } from './k8s.js';\n",
        '// A function, so that nothing is built until a schema needs it.',
        '// prettier-ignore',
        'export const definitions = (): Record<string, Definition> => ({',
        ...definitions.map(([name, each]) => bare(`${JSON.stringify(name)}:${JSON.stringify(each)},`)),
        '});',
      ].join('\n'),
    ),
    'src/kube/type-names.ts': await formatted(
      [
        ...header,
        ...modules.map(
          (module) => `import type * as ${aliasOf(module)} from 'kubernetes-types/${module}.js';`,
        ),
        '\n/** The names that only fields of quantities have. */',
        `export type QuantityField = ${quantities.map((key) => `'${key}'`).join(' | ')};\n`,
        'export interface BuiltInTypes {',
        ...[...names].map(([id, name]) => `'${name}': ${aliasOf(placeOf(id).module)}.${placeOf(id).name};`),
        '}',
      ].join('\n'),
    ),
  };
}
