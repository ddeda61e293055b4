// A kind whose CRD was written elsewhere, such as by controller-gen, and that the operator now ships.
import { Pod } from '../kube/built-in.js';
import { editable } from '../util/frozen.js';
import { isRecord } from '../util/json.js';
import { printerColumns } from './compile/columns.js';
import type { Crd } from './compile/crd.js';
import { schemasOf, standardStatusFields } from './compile/root-schema.js';
import { descriptorOf, type CustomKind, type StandardStatus, type Version } from './define.js';
import { canonical, NOTES, rightTo, rootOf, schemasIn, type Schema } from './openapi.js';

const freeForm = 'x-kubernetes-preserve-unknown-fields';

function requireOnly(schema: Schema, isKept: (name: string) => boolean): void {
  schema.required = schema.required?.filter(isKept);
  if (!schema.required?.length) delete schema.required;
}

/** It only ever widens the schema, so that every stored object stays valid. */
function addStandardStatus(root: Schema, refuse: (problem: string) => never): void {
  const standard = standardStatusFields();
  const status = ((root.properties ??= {}).status ??= root[freeForm] ? { [freeForm]: true } : {});
  if ((status.type ??= 'object') !== 'object' || status.additionalProperties)
    refuse('its status is no object of named fields, so it cannot hold conditions');
  const fields = (status.properties ??= {});
  // A failure must be reported before any other field is known.
  requireOnly(status, () => false);
  requireOnly(root, (name) => name !== 'status');

  const { observedGeneration: generation, conditions } = fields;
  if (generation && generation.type !== 'integer') refuse('its status.observedGeneration is no integer');
  if (generation?.minimum !== undefined) generation.minimum = Math.min(generation.minimum, -1);
  if (conditions) {
    const [own, wanted] = [conditions.items, standard.conditions.items!.properties!];
    if (own?.type !== 'object' || own.additionalProperties)
      refuse('its status.conditions is no list of conditions');
    own.properties = { ...wanted, ...own.properties };
    requireOnly(own, (name) => name in wanted);
    // The runtime has types and reasons of its own.
    for (const name of ['type', 'reason']) delete own.properties[name]!.enum;
  }
  for (const [name, field] of Object.entries(standard)) fields[name] ??= field;
}

function shipped(given: Crd): Crd {
  const crd = editable(given);
  const refuse = (problem: string): never => {
    throw new Error(`CustomResourceDefinition ${crd.metadata.name} cannot be shipped: ${problem}`);
  };
  const { versions, conversion } = crd.spec;
  const forms = new Set(
    versions.map((each) => {
      const root = editable(rootOf(each));
      for (const [schema] of schemasIn(root)) delete schema.description;
      return canonical(root);
    }),
  );
  // The bases that controller-gen writes name no conversion, as kustomize adds it.
  const converts = conversion ? conversion.strategy === 'Webhook' : forms.size > 1;
  if (converts && versions.length > 1)
    refuse(
      'its versions need converting; write it with defineKind and withVersion, or set conversion.strategy to None',
    );
  delete crd.spec.conversion;
  for (const version of versions) {
    const root = rootOf(version);
    addStandardStatus(root, refuse);
    version.subresources = { ...version.subresources, status: {} };
    version.additionalPrinterColumns ??= printerColumns(root, { Ready: { condition: 'Ready' } });
  }
  return crd;
}

/** Spells out for our validator what the API server takes as understood, and guards each Pod spec. */
function prepared(root: Schema): Schema {
  const guarded = new Set<Schema>();
  for (const [schema] of schemasIn(root)) {
    for (const [keyword, value] of Object.entries(schema))
      if (value === null) delete schema[keyword as 'type'];
    if (schema.items && schema[freeForm]) schema.items[freeForm] = true;
    if (schema['x-kubernetes-embedded-resource'] && schema.properties?.metadata)
      schema.properties.metadata = {};
    if (guarded.has(schema) || schema === root || ![schema, schema.properties?.spec].some(isPodSpec))
      continue;
    schema[NOTES] = { rights: [rightTo('create', Pod)], destination: true };
    for (const [inner] of schemasIn(schema)) guarded.add(inner);
  }
  return root;
}

function isPodSpec(schema: Schema | undefined): boolean {
  return isRecord(schema?.properties?.containers?.items?.properties?.image);
}

/**
 * A kind like those of `defineKind`, from a CRD: `OperatorChart` ships it, with a status subresource that holds
 * `conditions` and `observedGeneration`. `opkit import --ship` writes this call, and the type.
 */
export function kindFromCrd<Body = Record<string, unknown>>(
  crd: Crd,
  version: string,
): CustomKind<Body & { status?: StandardStatus }, Body & { status?: StandardStatus }> {
  const { group, names, scope, versions } = crd.spec;
  const index = versions.findIndex(({ name }) => name === version);
  if (index < 0) throw new Error(`CustomResourceDefinition ${crd.metadata.name} has no version ${version}`);
  const scale = versions[index]!.subresources?.scale;
  let schemas: ReturnType<Version['schemas']> | undefined;
  const own: Version = {
    props: {
      group,
      version,
      kind: names.kind,
      plural: names.plural,
      scope: scope as 'Namespaced' | 'Cluster',
      scale: scale && { spec: scale.specReplicasPath.slice(1), status: scale.statusReplicasPath.slice(1) },
    },
    schemas: () => (schemas ??= schemasOf(prepared(rootOf(shipped(crd).spec.versions[index]!)))),
    crd: () => editable(shipped(crd)),
  };
  return descriptorOf(own, [own]);
}
