// cdk8s drops each null, and throws on a Date or on a key named `constructor`. These pass through it as marked text.
import { ApiObject, Lazy, type GroupVersionKind } from 'cdk8s';
import type { Construct } from 'constructs';
import { put, type Json } from '../src/util/json.js';
import { quoteOutput } from './quoted-output.js';

// No user's text starts with half of a surrogate pair, which UTF-8 cannot hold.
const mark = '\udc00opkit:';
const markedNull = `${mark}null`;

/** Changes each key and each value that is no list or plain object. What does not change is not copied. */
function mapped(value: unknown, leaf: (value: unknown) => unknown, key: (key: string) => string): unknown {
  if (Array.isArray(value)) {
    const items = value.map((item) => mapped(item, leaf, key));
    return items.some((item, index) => item !== value[index]) ? items : value;
  }
  if (typeof value !== 'object' || !value) return leaf(value);
  const prototype: unknown = Object.getPrototypeOf(value);
  if (prototype && prototype !== Object.prototype) return leaf(value);
  const copy: Json = {};
  // cdk8s throws on an object with no prototype, as `Object.groupBy` and many parsers give.
  let changed = !prototype;
  for (const name of Object.keys(value)) {
    const field = (value as Json)[name];
    const newName = key(name);
    const newField = mapped(field, leaf, key);
    changed ||= newName !== name || newField !== field;
    put(copy, newName, newField);
  }
  return changed ? copy : value;
}

const hideKey = (key: string): string => (key === 'constructor' || key === '__proto__' ? mark + key : key);

/** An object's fields in a form that cdk8s keeps. In `metadata`, null always means "unset". */
export function hide({ metadata, ...body }: Json, keepsNull = true): Json {
  const leaf = (value: unknown): unknown => {
    if (value instanceof Lazy) return Lazy.any({ produce: () => mapped(value.produce(), leaf, hideKey) });
    return value instanceof Date ? value.toISOString() : value === null && keepsNull ? markedNull : value;
  };
  return {
    metadata: mapped(metadata, (value) => value, hideKey),
    ...(mapped(body, leaf, hideKey) as Json),
  };
}

/** The reverse of `hide`. */
export function reveal(object: unknown): Json {
  const key = (name: string): string => (name.startsWith(mark) ? name.slice(mark.length) : name);
  return mapped(object, (value) => (value === markedNull ? null : value), key) as Json;
}

type Given<Props> = Record<never, never> extends Props ? [props?: Props] : [props: Props];

/**
 * A class of `cdk8s import` that keeps nulls, Dates and every key. `typed` names the top-level props that it
 * converts, and the others pass as they are. `kind` is for a class that had to be generated under another name.
 */
export function lossless<Props>(
  generated: { readonly GVK: GroupVersionKind; manifest(props: never): unknown },
  typed: readonly string[],
  kind = generated.GVK.kind,
): {
  // It has no name, as a user's declaration files must be able to spell it out.
  new (scope: Construct, id: string, ...props: Given<Props>): ApiObject;
  readonly GVK: GroupVersionKind;
  manifest(...props: Given<Props>): ReturnType<ApiObject['toJson']>;
} {
  const GVK = { ...generated.GVK, kind };
  function convert(props: Json): Json {
    const others = Object.entries(props).filter(
      ([key, value]) => value !== undefined && !typed.includes(key),
    );
    return reveal({ ...(generated.manifest(props as never) as Json), ...Object.fromEntries(others), ...GVK });
  }
  return class extends ApiObject {
    static readonly GVK = GVK;

    static manifest(props: unknown = {}): Json {
      return convert(hide(props as Json));
    }

    constructor(scope: Construct, id: string, props: unknown = {}) {
      super(scope, id, { ...hide(props as Json), ...GVK });
      quoteOutput(this);
    }

    override toJson(): Json {
      return convert(super.toJson() as Json);
    }
  };
}
