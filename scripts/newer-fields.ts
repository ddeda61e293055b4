// The fields that an API server has and `kubernetes-types` lacks, as declarations that merge into that package's.
import { existsSync, readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { format, resolveConfig } from 'prettier';
import ts from 'typescript';
import type { ControlPlane } from '../src/control-plane/types.js';

interface Definition {
  $ref?: string;
  type?: string;
  items?: Definition;
  additionalProperties?: Definition;
  properties?: Record<string, Definition>;
  required?: string[];
}

const folder = dirname(createRequire(import.meta.url).resolve('kubernetes-types/package.json'));
const scalars: Record<string, string> = {
  Quantity: 'string',
  IntOrString: 'number | string',
  Time: 'string',
  MicroTime: 'string',
  RawExtension: 'object',
};

/** `io.k8s.api.core.v1.Pod` is `Pod` in `core/v1`. */
export function placeOf(id: string): { module: string; name: string } {
  const parts = id.split('.');
  return { module: parts.slice(-3, -1).join('/'), name: parts.at(-1)! };
}

/** Whether the package has the module of a definition. It lacks the API groups that are newer than itself. */
export function isTyped(id: string): boolean {
  return id.startsWith('io.k8s.') && existsSync(join(folder, `${placeOf(id).module}.d.ts`));
}

export function aliasOf(module: string): string {
  return module.replace('/v', 'V');
}

export async function formatted(text: string): Promise<string> {
  return format(text, { ...(await resolveConfig(import.meta.filename)), parser: 'typescript' });
}

/** The interfaces of one of the package's modules, each with its fields. */
function declared(module: string): Map<string, string[]> {
  const text = readFileSync(join(folder, `${module}.d.ts`), 'utf8');
  const { statements } = ts.createSourceFile('a.d.ts', text, ts.ScriptTarget.Latest, true);
  return new Map(
    statements
      .filter(ts.isInterfaceDeclaration)
      .map(({ name, members }) => [
        name.text,
        members.map((each) => each.name?.getText().replace(/['"]/g, '') ?? ''),
      ]),
  );
}

export async function newerFields(plane: Pick<ControlPlane, 'request' | 'version'>): Promise<string> {
  const { definitions } = await plane.request<{ definitions: Record<string, Definition> }>(
    'GET',
    '/openapi/v2',
  );
  const modules = new Map<string, string[]>();
  for (const id of Object.keys(definitions).sort()) {
    const { module } = placeOf(id);
    if (isTyped(id)) modules.set(module, [...(modules.get(module) ?? []), id]);
  }

  const imported = new Set<string>();
  function typeOf({ $ref, type, items, additionalProperties }: Definition, within: string): string {
    if (items) return `Array<${typeOf(items, within)}>`;
    if (additionalProperties) return `{ [name: string]: ${typeOf(additionalProperties, within)} }`;
    if (!$ref) return type === 'integer' ? 'number' : (type ?? 'unknown');
    const { module, name } = placeOf($ref);
    if (scalars[name] || module === within) return scalars[name] ?? name;
    imported.add(module);
    return `${aliasOf(module)}.${name}`;
  }

  const blocks = [...modules].flatMap(([module, ids]) => {
    const known = declared(module);
    const interfaces = ids.flatMap((id) => {
      const { name } = placeOf(id);
      const { properties = {}, required = [] } = definitions[id]!;
      const fields = Object.entries(properties)
        // The package spells these in camel case.
        .filter(([key]) => !known.get(name)?.includes(key) && !key.startsWith('x-kubernetes-'))
        .map(([key, field]) => {
          // Code that was written before a field existed does not set it.
          const mark = !known.has(name) && required.includes(key) ? '' : '?';
          return `${JSON.stringify(key)}${mark}: ${typeOf(field, module)};`;
        });
      return fields.length > 0 ? `interface ${name} {\n${fields.join('\n')}\n}` : [];
    });
    if (interfaces.length === 0) return [];
    // The compiler merges only into a module that something imports.
    const load = `import type {} from 'kubernetes-types/${module}.js';`;
    return `${load}\ndeclare module 'kubernetes-types/${module}.js' {\n${interfaces.join('\n')}\n}\n`;
  });

  const minor = plane.version.split('.', 2).join('.');
  const text = [
    `// The fields of Kubernetes ${minor} that kubernetes-types lacks. Written by scripts/built-in-types.ts. Do not edit.`,
    ...[...imported]
      .sort()
      .map((module) => `import type * as ${aliasOf(module)} from 'kubernetes-types/${module}.js';`),
    '',
    ...blocks,
  ].join('\n');
  return formatted(text);
}
