import ts from 'typescript';

/**
 * The code that a user would write to give `value` to something of this type: props for fields, enum members, and
 * `fromString`. It goes by the generated declarations alone. `module` is what they are imported as.
 */
export function codeFor(
  checker: ts.TypeChecker,
  module: string,
  given: ts.Type | undefined,
  value: unknown,
): string {
  const type = given && checker.getNonNullableType(given);
  const inner = (each: ts.Type | undefined, part: unknown) => codeFor(checker, module, each, part);
  const members = type?.isUnion() ? type.types : type ? [type] : [];
  const member = members.find(
    (each) => each.flags & ts.TypeFlags.EnumLiteral && (each as any).value === value,
  );
  if (member) {
    const { name, parent } = member.symbol.valueDeclaration as ts.EnumMember;
    return `${module}.${parent.name.text}.${name.getText()}`;
  }
  if (type?.isClass())
    return `${module}.${type.symbol.name}.from${typeof value === 'string' ? 'String' : 'Number'}(${JSON.stringify(value)})`;
  if (typeof value !== 'object' || value === null) return JSON.stringify(value);
  if (Array.isArray(value))
    return `[${value.map((item) => inner(type?.getNumberIndexType(), item)).join(', ')}]`;
  const fields = Object.entries(value).map(([key, field]) => {
    const prop = type
      ?.getProperties()
      .find((each) =>
        each.getJsDocTags().some(({ name, text }) => name === 'schema' && text?.[0].text.endsWith(`#${key}`)),
      );
    const name = JSON.stringify(prop?.name ?? key);
    return `[${name}]: ${inner(prop ? checker.getTypeOfSymbol(prop) : type?.getStringIndexType(), field)}`;
  });
  return `{ ${fields.join(', ')} }`;
}
