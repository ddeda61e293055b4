// From a syntax tree to plain values. The library's own way takes quadratic time over aliases, and counts
// neither how deep nor how large they grow.
import { isAlias, isMap, isScalar, isSeq, type ParsedNode, type Scalar, type YAMLMap } from 'yaml';
import { isRecord, put, type Json } from '../json.js';
import { clip } from '../text.js';
import { YamlFault } from './fault.js';
import { tooDeep, yamlLimits, type Usage } from './limits.js';

/** Where the programs that read YAML differ. */
export interface Dialect {
  /** The value of a scalar, which stands under the keys `path`. @default textOrNull */
  readonly scalar?: (node: Scalar.Parsed, path: readonly string[]) => unknown;
  /** The name for a key that `scalar` does not take for text. @default - as it is written */
  readonly key?: (source: string) => string | null;
  /** Whether a repeated key replaces the earlier one, instead of being a fault. @default false */
  readonly lastKeyWins?: boolean;
}

export function textOrNull({ source, type, tag }: Scalar.Parsed): string | null {
  return type === 'PLAIN' && !tag && /^(|~|null|Null|NULL)$/.test(source) ? null : source;
}

export class Converter {
  /** An anchor is undefined while its own value is being read. */
  private readonly anchors = new Map<string, unknown>();
  /** The values of maps and lists that were converted early, by their offset. */
  private readonly kept = new Map<number, unknown>();
  private readonly path: string[] = [];

  constructor(
    private readonly dialect: Dialect,
    private readonly usage: Usage,
  ) {}

  document(root: ParsedNode | null): unknown {
    this.anchors.clear();
    return this.convert(root, 0);
  }

  /** Converts a map or list now. Its value stands in for the empty one that is later met in its place. */
  keep(node: ParsedNode, depth: number): void {
    this.kept.set(node.range[0], this.convert(node, depth));
  }

  private count(depth: number, offset: number): void {
    this.usage.values++;
    const excess = depth > yamlLimits.depth ? tooDeep : this.usage.excess;
    if (excess) throw new YamlFault(excess, offset);
  }

  private convert(node: ParsedNode | null, depth: number): unknown {
    if (!node) return null;
    const [offset] = node.range;
    if (isAlias(node)) {
      const value = this.anchors.get(node.source);
      if (value !== undefined) return this.copy(value, depth, offset);
      throw new YamlFault(
        this.anchors.has(node.source)
          ? 'this alias stands inside its own anchor'
          : 'this alias has no anchor before it in the same document; quote a value that starts with "*"',
        offset,
      );
    }
    if (node.anchor) this.anchors.set(node.anchor, undefined);
    let value = !isScalar(node) && node.items.length === 0 ? this.kept.get(offset) : undefined;
    if (value) this.kept.delete(offset);
    else {
      this.count(depth, offset);
      if (isMap(node)) value = this.mapping(node, depth);
      else if (isSeq(node)) value = node.items.map((item) => this.convert(item, depth + 1));
      else {
        // The text is a chain of pieces, at 32 bytes or more for each, until a search makes V8 join them.
        /^/.test(node.source);
        value = (this.dialect.scalar ?? textOrNull)(node, this.path);
      }
    }
    if (node.anchor) this.anchors.set(node.anchor, value);
    return value;
  }

  private mapping(node: YAMLMap.Parsed, depth: number): Json {
    const object: Json = {};
    const written = new Set<string>();
    for (const { key, value } of node.items) {
      const [offset] = key.range;
      if (isScalar(key) && key.type === 'PLAIN' && key.source === '<<') {
        // As in Go, a merge overrides the keys above it, and the first of several merged maps wins.
        for (const merged of [this.convert(value, depth)].flat().reverse()) {
          if (!isRecord(merged)) throw new YamlFault('"<<" takes a map or a list of maps', offset);
          for (const [name, each] of Object.entries(merged)) put(object, name, each);
        }
        continue;
      }
      const name = this.keyName(key, depth);
      if (written.has(name) && !this.dialect.lastKeyWins) {
        throw new YamlFault(`the key "${clip(name, 80)}" is given twice; remove one`, offset);
      }
      written.add(name);
      this.path.push(name);
      put(object, name, this.convert(value, depth + 1));
      this.path.pop();
    }
    return object;
  }

  private keyName(key: ParsedNode, depth: number): string {
    const value = this.convert(key, depth + 1);
    // A key counts together with its value.
    this.usage.values--;
    if (typeof value === 'string') return value;
    const name = isScalar(key)
      ? (this.dialect.key ?? String)(key.source)
      : typeof value === 'object'
        ? null
        : `${value as number}`;
    if (name !== null) return name;
    const hint = isMap(key) ? 'is this a template that was not rendered?' : 'quote it';
    throw new YamlFault(`a key must be text; ${hint}`, key.range[0]);
  }

  private copy(value: unknown, depth: number, offset: number): unknown {
    this.usage.aliasValues++;
    if (typeof value === 'string') this.usage.aliasCharacters += value.length;
    this.count(depth, offset);
    if (Array.isArray(value)) return value.map((item) => this.copy(item, depth + 1, offset));
    if (!isRecord(value)) return value;
    const object: Json = {};
    for (const [name, each] of Object.entries(value)) {
      this.usage.aliasCharacters += name.length;
      put(object, name, this.copy(each, depth + 1, offset));
    }
    return object;
  }
}
