// From the CRDs of one API group to what `cdk8s import` reads, and to the module that corrects its output.
import type { Crd } from '../../src/kind/compile/crd.js';
import { rootOf } from '../../src/kind/openapi.js';
import { writeYaml } from '../../src/util/yaml/write.js';
import {
  className,
  isIdentifier,
  isNormalized,
  memberName,
  propsName,
  reservedNames,
  typePrefix,
} from './cdk8s-names.js';
import { Loosener } from './loosen.js';
import { isOpen, servedVersions, unusedName, type Version } from './schema.js';
import { banner, docComment, literal, membersOf } from './wire-types.js';

/** cdk8s writes `PREFIX-GROUP.ts` for an import that is listed as `PREFIX:=FILE`. No group starts like this. */
export const modulePrefix = '_cdk8s';

export interface Classes {
  /** The file for `cdk8s import`. */
  readonly schemas: string;
  /** `GROUP.ts`, where the generated classes alone would lose something. It exports them from the prefixed module. */
  readonly module?: string;
  readonly warnings: string[];
}

/** One version of one kind. */
interface Class {
  readonly crd: Crd;
  readonly version: Version;
  /** What users import. */
  readonly name: string;
  /** The kind that cdk8s is told, and the version if it is not that kind's first. */
  readonly given: readonly [kind: string, laterVersion?: string];
}

/** Gives the classes their names, and adds those to `taken`. */
function nameClasses(crds: readonly Crd[], taken: Set<string>): Class[] {
  const namesOf = (name: string): string[] => [name, propsName(name)];
  const isFree = (name: string): boolean =>
    isNormalized(propsName(name)) &&
    !namesOf(name).some((each) => taken.has(each) || reservedNames.includes(each));
  const take = (name: string): void => namesOf(name).forEach((each) => taken.add(each));
  // cdk8s takes two kinds that differ only in case for one.
  const kinds = new Set<string>();
  const classes: Class[] = [];
  const awkward: Class[] = [];
  for (const crd of crds) {
    const { kind } = crd.spec.names;
    const own = servedVersions(crd).map((version, index): Class => {
      const given = [kind, index > 0 ? version.name : undefined] as const;
      return { crd, version, name: className(...given), given };
    });
    const names = own.flatMap(({ name }) => namesOf(name));
    const fits = !kinds.has(kind.toLowerCase()) && new Set(names).size === names.length;
    if (fits && own.every(({ name }) => isFree(name))) {
      kinds.add(kind.toLowerCase());
      own.forEach(({ name }) => take(name));
      classes.push(...own);
    } else awkward.push(...own);
  }
  for (const each of awkward) {
    const name = unusedName(each.name, (name) => namesOf(name).some((one) => taken.has(one)));
    take(name);
    const base = `${name.slice(0, 1)}${name.slice(1).toLowerCase()}Kind`;
    const standIn = unusedName(base, (kind) => kinds.has(kind.toLowerCase()) || !isFree(className(kind)));
    kinds.add(standIn.toLowerCase());
    take(className(standIn));
    classes.push({ ...each, name, given: [standIn] });
  }
  return classes;
}

/** With the members that cdk8s would have given, and one for each value that it would have left out. */
function enumOf(name: string, values: readonly (string | number)[]): string {
  const members = new Map<string, string | number>();
  for (const value of values) {
    const usual = memberName(value);
    const isSpelt = members.has(usual) && /^[A-Za-z]/.test(String(value)) && isIdentifier(String(value));
    members.set(
      unusedName(isSpelt ? String(value) : usual, (each) => members.has(each)),
      value,
    );
  }
  const lines = [...members].map(([member, value]) => `  ${member} = ${literal(value)},\n`);
  return `\nexport enum ${name} {\n${lines.join('')}}\n`;
}

export function planClasses(crds: readonly Crd[]): Classes {
  const taken = new Set<string>();
  const classes = nameClasses(crds, taken);
  for (const name of reservedNames) taken.add(name);
  const group = crds[0]?.spec.group;
  const versions = new Map<string, object[]>();
  const mended: string[] = [];
  const enums: string[] = [];
  const warnings: string[] = [];

  for (const { crd, version, name, given } of classes) {
    const { kind } = crd.spec.names;
    const root = rootOf(version);
    const loosener = new Loosener(taken);
    // With the subresource, the API server ignores the status of what is written.
    const { schema, typed, others } = loosener.root(
      root,
      typePrefix(...given),
      !version.subresources?.status,
    );
    const entry = {
      name: version.name,
      served: true,
      storage: !given[1],
      schema: { openAPIV3Schema: schema },
    };
    versions.set(given[0], [...(versions.get(given[0]) ?? []), entry]);
    warnings.push(
      ...loosener.warnings.map((warning) => `${crd.metadata.name}: in the class ${name}, ${warning}`),
    );
    for (const [name, values] of loosener.enums) enums.push(enumOf(name, values));
    if (!loosener.needsLossless && given[0] === kind) continue;

    const generated = className(...given);
    const fields = membersOf(others, '  ') + (isOpen(root) ? '  [key: string]: any;\n' : '');
    const args = [`generated.${generated}`, literal(typed), ...(given[0] === kind ? [] : [literal(kind)])];
    mended.push(`
export interface ${propsName(name)} extends generated.${propsName(generated)} {${fields && `\n${fields}`}}

${docComment(root.description)}export class ${name} extends lossless<${propsName(name)}>(${args.join(', ')}) {}
`);
  }

  const documents = [...versions].map(([kind, versions]) =>
    writeYaml({
      apiVersion: 'apiextensions.k8s.io/v1',
      kind: 'CustomResourceDefinition',
      spec: { group, names: { kind }, versions },
    }),
  );
  const from = literal(`./${modulePrefix}-${group}.js`);
  const uses = `import { lossless } from 'cdk8s-operator-kit/constructs';\nimport * as generated from ${from};\n\n`;
  const head = `${banner}${mended.length > 0 ? uses : ''}export * from ${from};\n`;
  const body = [...mended, ...enums].join('');
  return {
    schemas: `# Written for cdk8s import, and not for a cluster. Do not edit.\n${documents.join('---\n')}`,
    module: body ? head + body : undefined,
    warnings,
  };
}
