import { canonical, childPath, propertyOf, type Schema } from '../kind/openapi.js';
import { missingFrom, type Report } from './finding.js';
import { narrowings } from './limits.js';

const FREE_FORM = 'x-kubernetes-preserve-unknown-fields';

function typeOf(schema: Schema): string {
  return schema['x-kubernetes-int-or-string'] ? 'int-or-string' : (schema.type ?? 'any');
}

/** How server-side apply merges a list or an object. */
function mergeOf(schema: Schema): string {
  if (schema.type === 'object') {
    // With one field, which is always there and is replaced whole, there is nothing to merge.
    const [only, ...more] = Object.values(schema.properties ?? {});
    const isWhole =
      only &&
      more.length === 0 &&
      schema.required?.length &&
      mergeOf(only) === 'list type atomic' &&
      only.items &&
      !others(schema);
    return `map type ${isWhole ? 'atomic' : (schema['x-kubernetes-map-type'] ?? 'granular')}`;
  }
  const keys = schema['x-kubernetes-list-map-keys']?.toSorted().join(', ');
  return `list type ${schema['x-kubernetes-list-type'] ?? 'atomic'}${keys ? ` by ${keys}` : ''}`;
}

/** The fields that a user has to write. */
function requiredFields(schema: Schema): string[] {
  const required = [schema, ...(schema.allOf ?? [])].flatMap((part) => part.required ?? []);
  return required.filter((name) => propertyOf(schema, name)?.default === undefined);
}

/** The schema for fields outside `properties`, or undefined if they are pruned. */
function others(schema: Schema): Schema | undefined {
  // In a CRD this can also be `true`, which keeps the keys and checks nothing.
  const { additionalProperties } = schema;
  if (typeof additionalProperties === 'object') return additionalProperties;
  return (additionalProperties ?? schema[FREE_FORM]) ? { [FREE_FORM]: true } : undefined;
}

function compareFields(before: Schema, after: Schema, path: string, report: Report, merged: boolean): void {
  for (const name of missingFrom(requiredFields(before), requiredFields(after))) {
    report(
      'breaking',
      `${childPath(path, name)} is ${propertyOf(before, name) ? 'now' : 'new and'} required`,
    );
  }
  const [oldRest, newRest] = [others(before), others(after)];
  for (const name of Object.keys({ ...before.properties, ...after.properties })) {
    // The API server keeps these three, whatever the schema says.
    const isImplied = path === '' && ['apiVersion', 'kind', 'metadata'].includes(name);
    const implied = isImplied
      ? { type: (propertyOf(before, name) ?? propertyOf(after, name))?.type }
      : undefined;
    const old = propertyOf(before, name) ?? implied ?? oldRest;
    const next = propertyOf(after, name) ?? implied ?? newRest;
    if (isImplied && name === 'metadata') {
      const nameOf = (metadata: Schema = {}): Schema => propertyOf(metadata, 'name') ?? { type: 'string' };
      compareSchemas(nameOf(old), nameOf(next), 'metadata.name', report);
    } else if (!next) report('breaking', `${childPath(path, name)} was removed`);
    else if (old) compareSchemas(old, next, childPath(path, name), report, merged);
  }
  if (oldRest && !newRest)
    report('breaking', `${path || 'the object'} no longer keeps fields that it does not name`);
  else if (oldRest && newRest && (before.additionalProperties ?? after.additionalProperties)) {
    compareSchemas(oldRest, newRest, `${path}[*]`, report, merged);
  }
}

/**
 * Reports each change from `before` to `after` that can refuse, lose or alter what a user has written.
 * @param merged - false inside an atomic field, which server-side apply never looks into.
 */
export function compareSchemas(
  before: Schema,
  after: Schema,
  path: string,
  report: Report,
  merged = true,
): void {
  const name = path || 'the object';
  const [oldType, newType] = [typeOf(before), typeOf(after)];
  if (oldType !== newType) {
    // Even a wider type breaks the clients that read it, unless there is now no type to hold them to.
    report(newType === 'any' ? 'warning' : 'breaking', `${name} changed type from ${oldType} to ${newType}`);
    return;
  }
  // The whole object has apiVersion, kind and metadata whatever its schema says, as an embedded one does.
  const old = path ? before : { ...before, 'x-kubernetes-embedded-resource': true };
  for (const narrowing of narrowings(old, after)) report('breaking', `${name} ${narrowing}`);
  // A set or a map list refuses repeats wherever it stands.
  const matters = merged || /^list type (set|map)/.test(mergeOf(after));
  if (matters && mergeOf(before) !== mergeOf(after)) {
    report('breaking', `${name} changed from ${mergeOf(before)} to ${mergeOf(after)}`);
  }
  if (after['x-kubernetes-embedded-resource'] && !before['x-kubernetes-embedded-resource']) {
    report('breaking', `${name} must now be a whole Kubernetes object`);
  }
  const [oldDefault, newDefault] = [before, after].map((each) => canonical(each.default) ?? 'none');
  if (oldDefault !== newDefault)
    report('warning', `${name} changed its default from ${oldDefault} to ${newDefault}`);
  const mergedInside = merged && !mergeOf(after).endsWith('type atomic');
  if (before.items && after.items)
    compareSchemas(before.items, after.items, `${path}[*]`, report, mergedInside);
  compareFields(before, after, path, report, mergedInside);
}
