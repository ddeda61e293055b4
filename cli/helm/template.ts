// Objects as Helm templates that render every string unchanged.
import { Document, Scalar, visit } from 'yaml';
import { escapeForGo } from '../../src/util/go-yaml.js';
import { quoteAmbiguous } from '../../src/util/yaml/write.js';
import { standIns } from '../packaging/project.js';

export const namespace = '($.Values.namespace | default $.Release.Namespace)';
/** Within a range over the watched namespaces, this text stands for the variable that holds each. */
export const [watchedName, eachWatched] = ['helm-value-of-watched', '$watched'];

/** Placeholders, found anywhere in a string, each with the pipeline that replaces it. No output needs escaping. */
const words = new Map([
  [standIns.OPKIT_NAMESPACE, namespace],
  [standIns.OPKIT_IMAGE, '$.Values.image'],
  [watchedName, eachWatched],
]);
const word = [...words.keys()].join('|');
// A single brace is escaped too where an action follows it.
const special = new RegExp(`\\{{2,}|\\{(?=${word})|${word}`, 'g');

/** Lines of template that take the place of a whole field, with its name, or of an item. Not an item's first field. */
export class Lines {
  constructor(readonly text: string) {}
}

// Helm deletes this text from what it has rendered.
const erased = '<no value>';
const plain = /^[A-Za-z/][-\w./]*$/;
// Helm trims each document, so a block may end in one line break at most.
const block = /^(?=[^]*\n)[!-~][ -~\n]*[!-~]\n?$/;

/** One YAML document. */
export function toTemplate(object: unknown): string {
  const spliced: string[] = [];
  const replacer = (_key: unknown, value: unknown): unknown =>
    value instanceof Lines ? `opkit-lines-${spliced.push(value.text) - 1}` : value;
  const document = new Document(object, replacer, { version: '1.1', aliasDuplicateObjects: false });
  quoteAmbiguous(document);
  visit(document, {
    Scalar(place, node) {
      const text = node.value;
      if (typeof text !== 'string') return;
      if (place !== 'key' && block.test(text) && !text.includes(erased)) node.type = Scalar.BLOCK_LITERAL;
      // With quotes, a namespace such as 2024 or "no" is still text.
      else if (!plain.test(text) || [...words.keys()].some((each) => text.includes(each)))
        node.type = Scalar.QUOTE_DOUBLE;
    },
  });
  const yaml = document
    .toString({ lineWidth: 0, doubleQuotedAsJSON: true, directives: false, singleQuote: false })
    .replaceAll(erased, `\\x3c${erased.slice(1)}`);

  return escapeForGo(yaml)
    .replace(special, (found) => `{{ ${words.get(found) ?? `"${found}"`} }}`)
    .replace(/^( *)(?:-|\w+:) opkit-lines-(\d+)\n/gm, (_, indent: string, index: string) =>
      spliced[Number(index)]!.replace(/^(?=.)/gm, indent),
    );
}

/** `template`, rendered only where `condition` holds. */
export function onlyIf(condition: string, template: string): string {
  return `{{- if ${condition} }}\n${template}{{- end }}\n`;
}
