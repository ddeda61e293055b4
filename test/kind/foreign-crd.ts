export const text = { type: 'string' };

export const object = (properties: object, required?: string[]) => ({
  type: 'object',
  properties,
  ...(required && { required }),
});

/** A CRD as another tool wrote it. */
export const crdWith = (openAPIV3Schema: object, subresources?: object, kind = 'Kept'): any => ({
  apiVersion: 'apiextensions.k8s.io/v1',
  kind: 'CustomResourceDefinition',
  metadata: { name: `${kind.toLowerCase()}s.kept.example.com` },
  spec: {
    group: 'kept.example.com',
    names: { kind, plural: `${kind.toLowerCase()}s` },
    scope: 'Namespaced',
    versions: [{ name: 'v1', served: true, storage: true, subresources, schema: { openAPIV3Schema } }],
  },
});
