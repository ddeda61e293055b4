// The names that `cdk8s import` gives, from the very libraries that it uses.
import { createRequire } from 'node:module';
import { cdk8sScript } from '../package.js';

interface Generator {
  emitType(name: string, schema: object): string;
  render(): string;
}

const fromCli = createRequire(cdk8sScript());
const { toPascalCase } = fromCli('codemaker') as { toPascalCase: (text: string) => string };
const { TypeGenerator } = fromCli('json2jsii') as {
  TypeGenerator: { new (): Generator; normalizeTypeName(name: string): string };
};
const camelCase = createRequire(fromCli.resolve('json2jsii'))('camelcase') as (
  text: string,
  options?: { pascalCase: boolean },
) => string;

export const isIdentifier = (name: string): boolean => /^[A-Za-z_$][\w$]*$/.test(name);

/** What each generated module imports or relies on. */
export const reservedNames = [
  'ApiObject',
  'ApiObjectMetadata',
  'Construct',
  'GroupVersionKind',
  'Object',
  'Record',
];

/** The first version of a kind has no suffix. */
export function className(kind: string, laterVersion = ''): string {
  return TypeGenerator.normalizeTypeName(kind + toPascalCase(laterVersion));
}

export function propsName(name: string): string {
  return TypeGenerator.normalizeTypeName(`${name}Props`);
}

/** What the names of a class's types start with. */
export function typePrefix(kind: string, laterVersion = ''): string {
  return kind + toPascalCase(laterVersion);
}

/** The type of a prop of `parent`, or with no prop that of its items or values. */
export function typeName(parent: string, prop = ''): string {
  const words = [parent, prop].map((part) => camelCase(part, { pascalCase: true }));
  return TypeGenerator.normalizeTypeName(words.join(''));
}

/** The generator throws on a name that it would normalize further. */
export function isNormalized(name: string): boolean {
  return TypeGenerator.normalizeTypeName(name) === name;
}

/** The prop for a field, if it gets one that works. One such as `toString` would find Object's when left out. */
export function propName(key: string): string | undefined {
  if (!/^[\w./-]+$/.test(key) || key === '__proto__') return undefined;
  const name = camelCase(key.replace('/', '_'));
  if (!isIdentifier(name) || name in Object.prototype) return undefined;
  return /^(build|equals|hashcode)$/i.test(name) ? `${name}_` : name;
}

/** The member that an enum has for this value, unless another takes its place. */
export function memberName(value: string | number): string {
  const generator = new TypeGenerator();
  generator.emitType('Choice', { enum: [value] });
  return /^ *(\w+) = /m.exec(generator.render().replace(/\/\*\*[^]*\*\/\n/, ''))?.[1] ?? 'EMPTY';
}

/** Whether the generated enum compiles and has each of these values. */
export function fitsEnum(values: readonly (string | number)[]): boolean {
  const texts = values.map((value) => String(value).toLowerCase());
  return (
    texts.every((text) => /^[ \w./#,+:*!=~-]+$/.test(text) && !text.includes('*/')) &&
    [texts, values.map(memberName)].every((names) => new Set(names).size === values.length)
  );
}
