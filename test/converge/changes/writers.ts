// Other writers of an object. Each gives what it would store in place of the object that it has read.

/** In Go these are pointers, which stay absent. Any other struct is written even if it is empty. */
const pointers = /^(podDisruptionBudget|source|git|bucket|selector|sessionAffinityConfig|dataSource|status)$/;

/** As a Go controller that updates its whole typed object, and writes back the ports that a Service was allotted. */
export function goController(object: any, schema: any): any {
  const roundTrip = (value: any, type: any): any => {
    if (Array.isArray(value)) return value.map((item) => roundTrip(item, type.item()));
    if (type.fields().length === 0) return value;
    const fields = type.fields().flatMap(([name, field]: any) => {
      const isStruct = field.fields().length > 0 && !field.required && !pointers.test(name);
      const inner = value[name] ?? (isStruct ? {} : undefined);
      const isOmitted =
        !inner || (field.fields().length === 0 && /^(\[\]|\{\})$/.test(JSON.stringify(inner)));
      if (inner === undefined || (isOmitted && !type.required?.includes(name))) return [];
      return [[name, roundTrip(inner, field)]];
    });
    const result = Object.fromEntries(fields);
    if (result.type === 'LoadBalancer') for (const port of result.ports ?? []) port.nodePort ??= 30000;
    return result;
  };
  return { ...object, spec: object.spec && roundTrip(object.spec, Object.fromEntries(schema.fields()).spec) };
}

/** Adds a label to anything, and a list item or a key where the kind has a usual place for one. */
export function injector(given: any): any {
  const object = structuredClone(given);
  const add = (parent: any, list: string, item: object) => (parent[list] = [...(parent[list] ?? []), item]);
  object.metadata.labels = { ...object.metadata.labels, injected: 'yes' };
  const pod = object.apiVersion === 'apps/v1' && object.spec?.template?.spec;
  if (pod?.containers) add(pod, 'containers', { name: 'injected', image: 'proxy:latest' });
  if (pod?.containers) add(pod, 'tolerations', { key: 'injected' });
  if (object.kind === 'ServiceAccount') add(object, 'imagePullSecrets', { name: 'injected' });
  if (object.kind === 'Widget') add((object.spec ??= {}), 'users', { name: 'injected' });
  if (object.kind === 'ConfigMap') object.data = { ...object.data, injected: 'yes' };
  return object;
}
