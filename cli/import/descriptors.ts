import type { Crd } from '../../src/kind/compile/crd.js';
import { rootOf } from '../../src/kind/openapi.js';
import { servedVersions, unusedName, type Version } from './schema.js';
import { toShip } from './ship.js';
import { banner, docComment, literal, typeOf } from './wire-types.js';

/** A kind may start in lower case and hold hyphens. */
export function descriptorName(kind: string, laterVersion = ''): string {
  const capital = (_all: string, first: string): string => first.toUpperCase();
  return (
    kind.replace(/(?:^|-+)(\w)/g, capital) + laterVersion.replace(/(?:^|-+|(?<=\d)(?=[a-z]))(\w)/g, capital)
  );
}

/** The type of an object without `apiVersion`, `kind` and `metadata`. */
export function bodyType(version: Version): string {
  const root = rootOf(version);
  const { apiVersion: _apiVersion, kind: _kind, metadata: _metadata, ...properties } = root.properties ?? {};
  // Whatever a schema requires, an object has no status until its controller has written one.
  const required = root.required?.filter((field) => field !== 'status');
  return typeOf({ ...root, type: 'object', nullable: false, properties, required });
}

function addressOf({ spec }: Crd, version: Version): string {
  const address = {
    group: spec.group,
    version: version.name,
    kind: spec.names.kind,
    plural: spec.names.plural,
    scope: spec.scope,
  };
  const props = Object.entries(address).map(([key, value]) => `  ${key}: ${literal(value)},\n`);
  return `{\n${props.join('')}}`;
}

/** A module with a typed descriptor of each served version of these CRDs. */
export function descriptorsModule(crds: readonly Crd[], shipped: ReadonlySet<string>): string {
  const names = new Set<string>();
  const makers = new Set<string>();
  const descriptors = crds.flatMap((crd, nth) => {
    const isShipped = shipped.has(crd.metadata.name);
    const maker = isShipped ? 'kindFromCrd' : 'externalKind';
    makers.add(maker);
    const versions = servedVersions(crd).map((version, index) => {
      const wanted = descriptorName(crd.spec.names.kind, index > 0 ? version.name : '');
      const name = unusedName(wanted, (each) => names.has(each));
      names.add(name);
      const given = isShipped ? `crd${nth}, ${literal(version.name)}` : addressOf(crd, version);
      // A type of the descriptor's own name cannot clash with another kind's.
      return `
export type ${name} = ${bodyType(version)};

${docComment(rootOf(version).description)}export const ${name} = ${maker}<${name}>(${given});
`;
    });
    // As text, which spares the compiler thousands of types.
    return isShipped
      ? [`\nconst crd${nth} = JSON.parse(${literal(literal(toShip(crd)))});\n`, ...versions]
      : versions;
  });
  return `${banner}import { ${[...makers].sort().join(', ')} } from 'cdk8s-operator-kit';\n${descriptors.join('')}`;
}
