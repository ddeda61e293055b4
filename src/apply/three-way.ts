// The patch of a classic apply: from the last applied, the wanted and the live object.
import { isDeepStrictEqual as equal } from 'node:util';
import { dig, isRecord, put, type Json } from '../util/json.js';

/** How a field of a built-in kind is merged. */
export interface Strategy {
  /** Some of `merge`, `replace` and `retainKeys`. */
  readonly modes: readonly string[];
  /** What tells the items of a merged list apart. */
  readonly mergeKey?: string;
  /** The strategy of a field of this value, or of its items. */
  field(name: string): Strategy;
}

interface ThreeWay<T> {
  readonly last: T;
  readonly wanted: T;
  readonly live: T;
}

/** A strategic merge patch, or without a strategy a JSON merge patch. Empty when there is nothing to do. */
export function threeWayPatch(versions: ThreeWay<Json>, strategy?: Strategy): Json {
  const patch: Json = {};
  for (const [key, wanted] of Object.entries(versions.wanted)) {
    const [last, live] = [dig(versions.last, key), dig(versions.live, key)];
    const field = strategy?.field(key);
    if (isRecord(wanted) && isRecord(live) && !field?.modes.includes('replace')) {
      const inner = threeWayPatch({ last: isRecord(last) ? last : {}, wanted, live }, field);
      if (Object.keys(inner).length > 0) put(patch, key, inner);
    } else if (
      Array.isArray(wanted) &&
      Array.isArray(live) &&
      live.length > 0 &&
      field?.modes.includes('merge')
    ) {
      const lists = { last: Array.isArray(last) ? last : [], wanted, live };
      Object.assign(
        patch,
        field.mergeKey ? keyedList(key, lists, field, field.mergeKey) : scalarList(key, lists),
      );
    } else if (wanted === null && !strategy ? last !== null : !equal(wanted, live)) put(patch, key, wanted);
  }
  for (const key of Object.keys(versions.last))
    if (!Object.hasOwn(versions.wanted, key)) put(patch, key, null);

  if (strategy?.modes.includes('retainKeys')) {
    const kept = Object.keys(versions.wanted).filter((key) => versions.wanted[key] !== null);
    const extra = Object.keys(versions.live).some((key) => !Object.hasOwn(versions.wanted, key));
    if (kept.length > 0 && (extra || Object.keys(patch).length > 0)) patch.$retainKeys = kept.sort();
  }
  return patch;
}

function scalarList(name: string, { last, wanted, live }: ThreeWay<unknown[]>): Json {
  const added = wanted.filter((item) => !live.includes(item));
  const removed = last.filter((item) => !wanted.includes(item));
  return {
    ...(added.length > 0 && { [name]: added }),
    ...(removed.length > 0 && { [`$deleteFromPrimitiveList/${name}`]: removed }),
    ...(wanted.length > 0 &&
      (removed.length > 0 || !equal(wanted, live)) && { [`$setElementOrder/${name}`]: wanted }),
  };
}

function keyedList(name: string, versions: ThreeWay<unknown[]>, strategy: Strategy, mergeKey: string): Json {
  const keyOf = (item: unknown): unknown => dig(item, mergeKey);
  if (versions.wanted.some((item) => keyOf(item) === undefined)) {
    throw new Error(`every item of ${name} needs the field ${mergeKey}`);
  }
  if (repeatsPort(versions, keyOf)) return wholePortList(name, versions, keyOf);
  // A key may repeat, as a variable's name does. Such items pair up in order.
  const [last, live] = [[...versions.last], [...versions.live]];
  const take = (items: unknown[], key: unknown): Json | undefined => {
    const index = items.findIndex((item) => keyOf(item) === key);
    return index < 0 ? undefined : (items.splice(index, 1)[0] as Json);
  };
  const items: Json[] = [];
  for (const wanted of versions.wanted as Json[]) {
    const key = keyOf(wanted);
    const [before = {}, now] = [take(last, key), take(live, key)];
    const patch = now ? threeWayPatch({ last: before, wanted, live: now }, strategy) : wanted;
    if (Object.keys(patch).length > 0) items.push({ ...patch, [mergeKey]: key });
  }
  for (const item of last) items.push({ $patch: 'delete', [mergeKey]: keyOf(item) });

  const order = versions.wanted.map(keyOf);
  const reorder = order.length > 0 && (items.length > 0 || !equal(order, versions.live.map(keyOf)));
  return {
    ...(items.length > 0 && { [name]: items }),
    ...(reorder && { [`$setElementOrder/${name}`]: order.map((key) => ({ [mergeKey]: key })) }),
  };
}

const protocolOf = (item: unknown): unknown => dig(item, 'protocol') ?? 'TCP';

/** Whether one number is served over two protocols. A patch tells ports apart by number alone, and would lose one. */
function repeatsPort({ wanted, live }: ThreeWay<unknown[]>, keyOf: (item: unknown) => unknown): boolean {
  return [wanted, live].some((items) =>
    items.some((a) => items.some((b) => keyOf(a) === keyOf(b) && protocolOf(a) !== protocolOf(b))),
  );
}

function wholePortList(
  name: string,
  { last, wanted, live }: ThreeWay<unknown[]>,
  keyOf: (item: unknown) => unknown,
): Json {
  const twin = (items: unknown[], item: unknown): Json | undefined =>
    items.find((each) => keyOf(each) === keyOf(item) && protocolOf(each) === protocolOf(item)) as
      Json | undefined;
  const ours = wanted.map((item) => {
    const before = twin(last, item) ?? {};
    const kept = Object.entries(twin(live, item) ?? {}).filter(([field]) => !(field in before));
    return { ...Object.fromEntries(kept), ...(item as Json) };
  });
  const items = [...ours, ...live.filter((item) => !twin(wanted, item) && !twin(last, item))];
  return equal(items, live) ? {} : { [name]: [...items, { $patch: 'replace' }] };
}
