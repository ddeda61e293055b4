import type { Crd } from '../../src/kind/compile/crd.js';
import { docComment, literal, typeOf } from './wire-types.js';

type Version = Crd['spec']['versions'][number];

/** The versions that clients can use. The first is the stored one, if that is served. */
export function servedVersions({ spec }: Crd): Version[] {
  return spec.versions
    .filter(({ served }) => served)
    .sort((a, b) => Number(!!b.storage) - Number(!!a.storage));
}

function handle({ spec }: Crd, version: Version, index: number): string {
  const suffix =
    index === 0
      ? ''
      : version.name.replace(/(?:^|-+|(?<=\d)(?=[a-z]))(\w)/g, (_all, first: string) => first.toUpperCase());
  const name = `${spec.names.kind}${suffix}`;
  const root = version.schema?.openAPIV3Schema ?? {};
  const { apiVersion: _apiVersion, kind: _kind, metadata: _metadata, ...properties } = root.properties ?? {};
  // Whatever a schema requires, an object has no status until its controller has written one.
  const required = root.required?.filter((field) => field !== 'status');
  const address = {
    group: spec.group,
    version: version.name,
    kind: spec.names.kind,
    plural: spec.names.plural,
    scope: spec.scope,
  };
  const body = typeOf({ ...root, type: 'object', nullable: false, properties, required });
  const props = Object.entries(address).map(([key, value]) => `  ${key}: ${literal(value)},\n`);
  // A type of the handle's own name cannot clash with another kind's.
  return `
export type ${name} = ${body};

${docComment(root.description)}export const ${name} = externalKind<${name}>({
${props.join('')}});
`;
}

/** A module with a typed handle on each served version of these CRDs. */
export function handlesModule(crds: readonly Crd[]): string {
  const handles = crds.flatMap((crd) =>
    servedVersions(crd).map((version, index) => handle(crd, version, index)),
  );
  return `// Written by opkit import. Do not edit.\nimport { externalKind } from 'cdk8s-operator-kit';\n${handles.join('')}`;
}
