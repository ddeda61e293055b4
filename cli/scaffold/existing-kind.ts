import type { Changes } from './changes.js';
import type { KindNames } from './names.js';
import { withoutComments } from './source-text.js';

export interface Address {
  readonly group?: string;
  readonly version?: string;
  readonly plural?: string;
  readonly scope?: string;
}

/**
 * Whether the project has this kind. Throws if its file holds another kind, group or version. It goes by the
 * file's text, so a name that is computed there is taken on trust.
 */
export function hasKind(
  changes: Changes,
  { Kind, Descriptor, folder }: KindNames,
  address: Address,
): boolean {
  const path = `operators/${folder}/kind.ts`;
  const text = changes.read(path);
  if (text === undefined) return false;
  const code = withoutComments(text);
  if (!new RegExp(`\\bexport\\s+(const\\s+|\\{[^}]*\\b)${Descriptor}\\b`).test(code)) {
    throw new Error(`${path} exists and does not export ${Descriptor}, so nothing was changed`);
  }
  const remedies = {
    group: 'one project cannot hold two kinds of one name',
    version: 'add a version there with withVersion',
    plural: 'change it there',
    scope: 'leave --scope out, or change it there',
  };
  for (const key of ['group', 'version', 'plural', 'scope'] as const) {
    const found = [...code.matchAll(new RegExp(`\\b${key}\\s*:\\s*['"]([^'"]+)`, 'g'))].map(
      ([, value]) => value,
    );
    if (key === 'scope' && !/\bscope\b/.test(code)) found.push('Namespaced');
    const asked = address[key];
    if (asked !== undefined && found.length > 0 && !found.includes(asked)) {
      throw new Error(
        `${path} has ${Kind} with the ${key} ${found.join(' and ')}, not ${asked}; ${remedies[key]}`,
      );
    }
  }
  return true;
}
