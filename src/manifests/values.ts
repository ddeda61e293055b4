// From a YAML syntax tree to the JSON that kubectl would send.
import { isAlias, isMap, isScalar, isSeq, type ParsedNode, type Scalar, type YAMLMap } from 'yaml';
import { isRecord, put, type Json } from '../util/json.js';
import { limits, tooDeep } from './limits.js';
import { plainKey, plainScalar, type ScalarValue } from './scalar.js';
import { Fault } from './syntax.js';

/** What aliases have added to a file so far. */
export interface Expansion {
  values: number;
  characters: number;
}

const standardTag = 'tag:yaml.org,2002:';
const taggedTypes: Partial<Record<string, RegExp>> = {
  int: /number|bigint/,
  float: /number|bigint/,
  bool: /boolean/,
  null: /object/,
};

export function toValue(root: ParsedNode | null, expansion: Expansion): unknown {
  // An anchor is undefined while its own value is being read.
  const anchors = new Map<string, unknown>();

  function convert(node: ParsedNode | null, depth: number): unknown {
    if (!node) return null;
    const [offset] = node.range;
    if (depth > limits.depth) throw new Fault(tooDeep, offset);
    if (isAlias(node)) {
      const value = anchors.get(node.source);
      if (value !== undefined) return copy(value, depth, offset);
      throw new Fault(
        anchors.has(node.source)
          ? 'this alias stands inside its own anchor'
          : 'this alias has no anchor before it in the same document; quote a value that starts with "*"',
        offset,
      );
    }
    if (node.anchor) anchors.set(node.anchor, undefined);
    const value = isMap(node)
      ? mapping(node, depth)
      : isSeq(node)
        ? node.items.map((item) => convert(item, depth + 1))
        : scalar(node);
    if (node.anchor) anchors.set(node.anchor, value);
    return value;
  }

  function mapping(node: YAMLMap.Parsed, depth: number): Json {
    const object: Json = {};
    const written = new Set<string>();
    for (const { key, value } of node.items) {
      const [offset] = key.range;
      if (isScalar(key) && key.type === 'PLAIN' && key.source === '<<') {
        // As in kubectl, a merge overrides the keys above it, and the first of several merged maps wins.
        for (const merged of [convert(value, depth)].flat().reverse()) {
          if (!isRecord(merged)) throw new Fault('"<<" takes a map or a list of maps', offset);
          for (const [name, each] of Object.entries(merged)) put(object, name, each);
        }
        continue;
      }
      const name = keyName(key, depth);
      if (written.has(name)) throw new Fault(`the key "${name}" is given twice; remove one`, offset);
      written.add(name);
      put(object, name, convert(value, depth + 1));
    }
    return object;
  }

  function keyName(key: ParsedNode, depth: number): string {
    const value = convert(key, depth + 1);
    if (typeof value === 'object') {
      const hint = isMap(key) ? 'is this a template that was not rendered?' : 'quote it';
      throw new Fault(`a key must be text; ${hint}`, key.range[0]);
    }
    if (typeof value === 'string') return value;
    return (isScalar(key) && plainKey(key.source)) || `${value as number}`;
  }

  function copy(value: unknown, depth: number, offset: number): unknown {
    if (depth > limits.depth) throw new Fault(tooDeep, offset);
    if (typeof value === 'string') expansion.characters += value.length;
    if (++expansion.values > limits.aliasValues || expansion.characters > limits.aliasCharacters) {
      const most = `${limits.aliasValues} values or ${limits.aliasCharacters} characters`;
      throw new Fault(`aliases expand to more than ${most}`, offset);
    }
    if (Array.isArray(value)) return value.map((item) => copy(item, depth + 1, offset));
    if (!isRecord(value)) return value;
    const object: Json = {};
    for (const [name, each] of Object.entries(value)) {
      expansion.characters += name.length;
      put(object, name, copy(each, depth + 1, offset));
    }
    return object;
  }

  return convert(root, 0);
}

function scalar({ source, tag, type, range: [offset] }: Scalar.Parsed): ScalarValue {
  const name = tag?.startsWith(standardTag) ? tag.slice(standardTag.length) : '';
  if (name === 'binary') return Buffer.from(source, 'base64').toString();
  const wanted = taggedTypes[name];
  if (!wanted && (tag || type !== 'PLAIN')) return source;
  const value = plainScalar(source);
  if (wanted && !wanted.test(typeof value)) throw new Fault(`this value is no !!${name}`, offset);
  if (typeof value === 'number' && !Number.isFinite(value)) {
    throw new Fault(`JSON has no number ${source}; quote it`, offset);
  }
  return value;
}
