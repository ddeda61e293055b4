// A kind's reference page, in Markdown.
import { internalsOf, type CustomKind } from './define.js';
import { sharedPath } from './guards/fields.js';
import { describeRight, type Guard } from './guards/guards.js';
import { childPath, listed, NOTES, type Schema } from './openapi.js';
import { numberRange, range } from './validate/scalar.js';
import { versionsOf } from './versions.js';

/** Tells a generated page from one that a user wrote. */
export const generatedMark =
  '<!-- Written by `opkit docs` from the schema. Edit the kind, not this page. -->';

function code(text: string): string {
  const line = text.replace(/\s*\n\s*/g, ' ');
  const fence = '`'.repeat(Math.max(0, ...(line.match(/`+/g) ?? []).map((run) => run.length)) + 1);
  return fence.length > 1 ? `${fence} ${line} ${fence}` : `\`${line}\``;
}

/** An author's text on one line. Its code spans are kept, and nothing outside them becomes HTML. */
function prose(text = ''): string {
  return text.replace(/\s*\n\s*/g, ' ').replace(/`[^`]*`|</g, (part) => (part === '<' ? '&lt;' : part));
}

function table(head: string[], rows: string[][]): string {
  return [head, head.map(() => '---'), ...rows]
    .map((cells) => `| ${cells.map((cell) => cell.replaceAll('|', '\\|')).join(' | ')} |`)
    .join('\n');
}

function typeOf(schema: Schema): string {
  if (schema[NOTES]?.builtIn) return `Kubernetes ${schema[NOTES].builtIn}`;
  if (schema['x-kubernetes-int-or-string']) return 'integer or string';
  if (schema['x-kubernetes-embedded-resource']) return 'Kubernetes object';
  if (schema.items) return `list of ${typeOf(schema.items)}`;
  if (schema.additionalProperties) return `map of ${typeOf(schema.additionalProperties)}`;
  if (schema['x-kubernetes-preserve-unknown-fields']) return schema.type ? 'free-form object' : 'anything';
  return schema.type ?? 'anything';
}

/** One branch of a union: `type: "Volume", with size`. */
function form(branch: Schema): string {
  const tags = Object.entries(branch.properties ?? {}).map(([name, field]) =>
    code(`${name}: ${(field.enum ?? []).map((value) => JSON.stringify(value)).join(' or ')}`),
  );
  const needs = listed((branch.required ?? []).map(code), 'and');
  const bars = listed(branch.not?.anyOf?.flatMap(({ required = [] }) => required.map(code)) ?? []);
  return (
    [...tags, needs && `with ${needs}`, bars && `without ${bars}`].filter(Boolean).join(' ') || 'any fields'
  );
}

function limits(schema: Schema): string[] {
  const { minLength, maxLength, minItems, maxItems, minProperties, maxProperties, format, pattern } = schema;
  const expected = schema[NOTES]?.expected;
  const keys = schema['x-kubernetes-list-map-keys'];
  const branches = schema.properties && (schema.oneOf ?? schema.anyOf);
  const counted = (min: number | undefined, max: number | undefined, unit: string): string | false =>
    (min ?? max) !== undefined && `${range(min, max)} ${unit}${(max ?? min) === 1 ? '' : 's'}`;
  return [
    schema.enum &&
      listed(schema.enum.map((value) => code(typeof value === 'string' ? value : JSON.stringify(value)))),
    expected,
    !expected && (schema.minimum ?? schema.maximum) !== undefined && numberRange(schema),
    schema.multipleOf !== undefined && `a multiple of ${schema.multipleOf}`,
    counted(minLength, maxLength, 'character'),
    !expected && pattern !== undefined && `matches ${code(pattern)}`,
    !expected && schema.type === 'string' && format && `format ${code(format)}`,
    ...(schema.allOf ?? []).flatMap(limits),
    counted(minItems, maxItems, 'item'),
    counted(minProperties, maxProperties, 'key'),
    schema['x-kubernetes-list-type'] === 'set' && 'no repeats',
    keys && `unique by ${listed(keys.map(code), 'and')}`,
    schema.nullable && 'may be null',
    branches && `one of: ${branches.map(form).join(' / ')}`,
    ...(schema['x-kubernetes-validations'] ?? []).map(({ rule, message }) =>
      message ? prose(message) : code(rule),
    ),
  ].filter((limit) => typeof limit === 'string');
}

function rows(schema: Schema, path: string, required: boolean, guards: readonly Guard[]): string[][] {
  const entry = schema.items ?? schema.additionalProperties;
  const fallback = schema.default === undefined ? '' : code(JSON.stringify(schema.default));
  // Kubernetes documents its own types, and a Pod template alone would take 900 rows.
  const isBuiltIn = schema[NOTES]?.builtIn !== undefined;
  const own = [
    code(path),
    typeOf(schema),
    required ? 'required' : fallback,
    limits(schema).join('; '),
    prose(schema.description),
    ...(guards.length > 0 ? [isBuiltIn ? rightsWithin(path, guards) : rightsAt(path, guards)] : []),
  ];
  if (isBuiltIn) return [own];
  const [each = [], ...inside] = entry ? rows(entry, `${path}[*]`, false, guards) : [];
  return [
    own,
    // An entry's row would only repeat its type, unless it has a default, limits, a description or a right.
    ...(each.slice(2).some(Boolean) ? [each] : []),
    ...inside,
    ...Object.entries(schema.properties ?? {}).flatMap(([name, field]) =>
      rows(field, childPath(path, name), schema.required?.includes(name) ?? false, guards),
    ),
  ];
}

/** What the writer of the field at `path` must be able to do. */
function rightsAt(path: string, guards: readonly Guard[]): string {
  const own = guards
    .filter(({ declaredAt }) => declaredAt === path)
    .map(({ right, name }) => {
      const part = right.at ? `for ${code(right.at)}, ` : '';
      return `${part}${code(describeRight(right))}${name ? ', by name' : ''}`;
    });
  const beside = guards.flatMap(({ field, right, usedWith }) =>
    usedWith
      .filter((other) => other.path === path)
      .map((other) => `${code(describeRight(right))}, on those named in ${code(sharedPath(field, other))}`),
  );
  return [...new Set([...own, ...beside])].join('; ');
}

/** The same for a field and all inside it. */
function rightsWithin(path: string, guards: readonly Guard[]): string {
  const paths = guards.flatMap(({ declaredAt, usedWith }) => [
    declaredAt,
    ...usedWith.map((each) => each.path),
  ]);
  const inner = [...new Set(paths)]
    .filter((each) => each.startsWith(`${path}.`))
    .map((each) => `for ${code(each.slice(path.length + 1))}, ${rightsAt(each, guards)}`);
  return [rightsAt(path, guards), ...inner].filter(Boolean).join('; ');
}

function fieldTable(root: Schema, part: string, guards: readonly Guard[]): string {
  const head = ['Field', 'Type', 'Default', 'Limits', 'Description'];
  const fields = rows(root.properties?.[part] ?? {}, part, root.required?.includes(part) ?? false, guards);
  return table(guards.length > 0 ? [...head, 'Its writer needs'] : head, fields);
}

function versionSection(kind: CustomKind): string[] {
  const { root, guards } = internalsOf(kind).schemas();
  const { versions } = kind.crd().spec;
  const version = versions.find(({ name }) => name === kind.version);
  const scale = version?.subresources?.scale;
  const columns = version?.additionalPrinterColumns ?? [];
  const facts = [
    versions.length > 1 && version?.storage && 'Objects are stored in this version.',
    !version?.served && 'It is no longer served.',
    version?.deprecated && `It is deprecated. ${prose(version.deprecationWarning)}`.trim(),
    `\`kubectl get\` shows ${listed(
      columns.map(({ name, priority }) => (priority ? `${name} (with \`-o wide\`)` : name)),
      'and',
    )}.`,
    scale && `\`kubectl scale\` sets ${code(scale.specReplicasPath.slice(1))}.`,
    ...limits(root).map((rule) => `Rule: ${rule}.`),
  ];
  return [
    `## ${kind.apiVersion}`,
    ...(root.description ? [root.description] : []),
    facts.filter(Boolean).join(' '),
    '### spec',
    fieldTable(root, 'spec', guards),
    '### status',
    fieldTable(root, 'status', []),
  ];
}

/** The reference page of `kind`, with all its versions. */
export function referencePage(kind: CustomKind): string {
  const { metadata, spec } = kind.crd();
  const names = (list: string[] = []): string => list.map(code).join(', ') || 'none';
  return `${[
    `# ${kind.kind}`,
    generatedMark,
    table(
      ['CRD', 'Scope', 'Short names', 'Categories'],
      [[code(metadata.name), spec.scope, names(spec.names.shortNames), names(spec.names.categories)]],
    ),
    ...versionsOf(kind).flatMap(versionSection),
  ].join('\n\n')}\n`;
}
