import { Document, isScalar, visit } from 'yaml';
import { escapeForGo } from '../../src/util/go-yaml.js';

export const oneLineStrings = { lineWidth: 0, doubleQuotedAsJSON: true };

/** YAML in which every string is quoted, so that no reader takes one for anything but text. */
export function toYaml(value: unknown): string {
  const document = new Document(value, { version: '1.1', aliasDuplicateObjects: false });
  visit(document, {
    Pair(_, { key }) {
      if (!isScalar(key) || typeof key.value !== 'string') return;
      // An escape means something only in quotes.
      if (escapeForGo(key.value) !== key.value) key.type = 'QUOTE_DOUBLE';
      // Or the library writes it plain, and it merges.
      if (key.value === '<<') key.tag = 'tag:yaml.org,2002:str';
    },
  });
  return escapeForGo(
    document.toString({ ...oneLineStrings, defaultStringType: 'QUOTE_DOUBLE', defaultKeyType: 'PLAIN' }),
  );
}
