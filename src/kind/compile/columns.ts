import { propertyOf, SchemaError, type Schema } from '../openapi.js';

type Depth = [never, 0, 1, 2, 3, 4, 5];

/** The dotted paths in `T` that lead to a `Leaf`. */
export type PathTo<T, Leaf, Left extends number = 6> = [Left] extends [never]
  ? never
  : T extends readonly unknown[]
    ? never
    : T extends object
      ? {
          [Key in keyof T & string]:
            | (NonNullable<T[Key]> extends Leaf ? Key : never)
            | `${Key}.${PathTo<NonNullable<T[Key]>, Leaf, Depth[Left]>}`;
        }[keyof T & string]
      : never;

type ColumnType = 'string' | 'integer' | 'number' | 'boolean' | 'date';

/** A column of `kubectl get`: a field's path, a part of a condition, or any JSONPath. */
export type Column<Path extends string = string> =
  | Path
  | ((
      | { readonly path: Path }
      | { readonly condition: string; readonly field?: 'status' | 'reason' | 'message' }
      | { readonly jsonPath: string; readonly type: ColumnType }
    ) & {
      readonly description?: string;
      /** Shown only by `kubectl get -o wide`. */
      readonly wide?: boolean;
    });

interface PrinterColumn {
  name: string;
  type: ColumnType;
  jsonPath: string;
  description?: string;
  priority?: number;
}

/** The schema of the field at a dotted `path`, which `user` refers to. */
export function fieldAt(root: Schema, path: string, user: string): Schema {
  let schema: Schema | undefined = root;
  for (const key of path.split('.')) {
    if (schema?.['x-kubernetes-preserve-unknown-fields'] && !propertyOf(schema, key)) return {};
    schema = schema && (propertyOf(schema, key) ?? schema.additionalProperties);
  }
  if (!schema)
    throw new SchemaError(user, `names ${path}, which is not a field; use a path from spec or status`);
  return schema;
}

function source(
  root: Schema,
  name: string,
  column: Exclude<Column, string>,
): Pick<PrinterColumn, 'type' | 'jsonPath'> {
  if ('jsonPath' in column) return { type: column.type, jsonPath: column.jsonPath };
  if ('condition' in column) {
    const test = `@.type==${JSON.stringify(column.condition)}`;
    return { type: 'string', jsonPath: `.status.conditions[?(${test})].${column.field ?? 'status'}` };
  }
  const { type = 'string', format } = fieldAt(root, column.path, `the column ${name}`);
  const shown = format === 'date-time' ? 'date' : type === 'object' || type === 'array' ? 'string' : type;
  return { type: shown, jsonPath: `.${column.path}` };
}

/** The given columns in order, then Age unless one has that name. */
export function printerColumns(root: Schema, columns: Readonly<Record<string, Column>>): PrinterColumn[] {
  const age: Column = { jsonPath: '.metadata.creationTimestamp', type: 'date' };
  return Object.entries({ ...columns, Age: columns.Age ?? age }).map(([name, given]) => {
    const column = typeof given === 'string' ? { path: given } : given;
    return {
      name,
      ...source(root, name, column),
      ...(column.description && { description: column.description }),
      ...(column.wide && { priority: 1 }),
    };
  });
}
