import { stringify } from 'yaml';
import { escapeForGo } from '../../src/util/go-yaml.js';

export const oneLineStrings = { lineWidth: 0, doubleQuotedAsJSON: true };

/** YAML in which every string is quoted, so that no reader takes one for anything but text. */
export function toYaml(value: unknown): string {
  return escapeForGo(
    stringify(value, {
      ...oneLineStrings,
      version: '1.1',
      aliasDuplicateObjects: false,
      defaultStringType: 'QUOTE_DOUBLE',
      defaultKeyType: 'PLAIN',
    }),
  );
}
