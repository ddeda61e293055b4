import { Document, visit, type DocumentOptions, type SchemaOptions, type ToStringOptions } from 'yaml';
import { escapeForGo } from '../go-yaml.js';
import { plainScalar } from './scalar.js';

/** Whether the library may write `text` in a way that another reader takes for something else, as Go does `0o17`. */
export function isAmbiguous(text: string): boolean {
  // An escape means something only in quotes.
  if (plainScalar(text) !== text || /^(=|<<|0o\d+)$/.test(text) || escapeForGo(text) !== text) return true;
  // In a block, Go takes a leading tab for indentation, and text of nothing but blank lines loses its spaces.
  return text.includes('\n') && /^\n*\t|^\s*$/.test(text);
}

export function quoteAmbiguous(document: Document): void {
  visit(document, {
    Scalar(place, node) {
      if (typeof node.value === 'string' && isAmbiguous(node.value)) node.type = 'QUOTE_DOUBLE';
      // The library writes this key plain even when told to quote it, and it would merge.
      if (place === 'key' && node.value === '<<') node.tag = 'tag:yaml.org,2002:str';
    },
  });
}

/** One document that means the same to Kubernetes and to readers of YAML 1.1 and 1.2. */
export function writeYaml(
  value: unknown,
  options: DocumentOptions & SchemaOptions & ToStringOptions & { keepUndefined?: boolean } = {},
): string {
  const document = new Document(value, { version: '1.1', aliasDuplicateObjects: false, ...options });
  quoteAmbiguous(document);
  return escapeForGo(document.toString({ lineWidth: 0, doubleQuotedAsJSON: true, ...options }));
}
