// Objects as Helm templates that give every text back exactly.
import { Document, Scalar, visit } from 'yaml';
import { escapeForGo } from '../../src/util/go-yaml.js';
import { quoteAmbiguous } from '../../src/util/yaml/write.js';

/** Stand-ins, each with the template pipeline that takes its place. */
export interface Slots {
  /** Found anywhere in a text. The pipeline's output must need no escaping in YAML. */
  readonly words: Readonly<Record<string, string>>;
  /** Each is a whole value, and is replaced by the pipeline's output as JSON. */
  readonly values: Readonly<Record<string, string>>;
}

// Helm deletes this text from what it has rendered.
const erased = '<no value>';
const plain = /^[A-Za-z/][-\w./]*$/;
// Helm trims each document, so a block may end in one line break at most.
const block = /^(?=[^]*\n)[!-~][ -~\n]*[!-~]\n?$/;

/** One YAML document. The stand-ins must be made of letters, digits and "-". */
export function toTemplate(object: unknown, { words, values }: Slots): string {
  const slots = Object.keys({ ...words, ...values });
  const document = new Document(object, { version: '1.1', aliasDuplicateObjects: false });
  quoteAmbiguous(document);
  visit(document, {
    Scalar(place, node) {
      const text = node.value;
      if (typeof text !== 'string') return;
      if (place !== 'key' && block.test(text) && !text.includes(erased)) node.type = Scalar.BLOCK_LITERAL;
      // With quotes, a namespace such as 2024 or "no" is still text.
      else if (!plain.test(text) || slots.some((slot) => text.includes(slot)))
        node.type = Scalar.QUOTE_DOUBLE;
    },
  });
  const yaml = document
    .toString({ lineWidth: 0, doubleQuotedAsJSON: true, directives: false, singleQuote: false })
    .replaceAll(erased, `\\x3c${erased.slice(1)}`);

  const actions = new Map([
    ...Object.entries(words).map(([word, pipeline]) => [word, `{{ ${pipeline} }}`] as const),
    ...Object.entries(values).map(([word, pipeline]) => [`"${word}"`, `{{ toJson ${pipeline} }}`] as const),
  ]);
  const slot = [...actions.keys()].join('|');
  // A single brace is escaped too where an action follows it.
  const special = new RegExp(`\\{{2,}|\\{(?=${slot})|${slot}`, 'g');
  return escapeForGo(yaml).replace(special, (found) => actions.get(found) ?? `{{ "${found}" }}`);
}

/** `template`, rendered only where `condition` holds. */
export function onlyIf(condition: string, template: string): string {
  return `{{- if ${condition} }}\n${template}{{- end }}\n`;
}
