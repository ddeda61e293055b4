import { Document } from 'yaml';
import { escapeForGo } from '../../src/util/go-yaml.js';
import { quoteAmbiguous } from '../../src/util/yaml/write.js';

export const oneLineStrings = { lineWidth: 0, doubleQuotedAsJSON: true };

/** YAML in which every string is quoted, so that no reader takes one for anything but text. */
export function toYaml(value: unknown): string {
  const document = new Document(value, { version: '1.1', aliasDuplicateObjects: false });
  quoteAmbiguous(document);
  return escapeForGo(
    document.toString({ ...oneLineStrings, defaultStringType: 'QUOTE_DOUBLE', defaultKeyType: 'PLAIN' }),
  );
}
