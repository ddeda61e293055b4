// Values that the controller itself puts beside a field's: a second port, a variable's name, a selector's label.
// No schema names them, and chance would never hit one.
import { isRecord } from '../../src/util/json.js';
import { leavesOf, valueAt, type FieldPath } from '../field-path.js';
import { edited, type Edit, type Field, type Resource } from './fields.js';
import { isValid } from './values.js';
import type { Settled } from './world.js';

const maxForField = 4;

/** One of several that may have to differ: a value in a list, an object's name, or a key of a map. */
interface Member {
  /** The same for all that it could collide with. */
  readonly group: string;
  readonly text: string;
}

function membersOf({ objects, self }: Settled): Member[] {
  return [...objects].flatMap(([path, object]) =>
    (path === self ? [] : leavesOf(object)).flatMap(([at, leaf]) => {
      const groupOf = (place: FieldPath): string =>
        [object.kind, ...place.map((key) => (typeof key === 'number' ? '[]' : key))].join(' ');
      const isListed = at.slice(-2).some((key) => typeof key === 'number') || at.join() === 'metadata,name';
      return isListed
        ? { group: groupOf(at), text: String(leaf) }
        : { group: `keys of ${groupOf(at.slice(0, -1))}`, text: String(at.at(-1)) };
    }),
  );
}

export class Collisions {
  /** By group and text: the first resource that gave that member, though no field of it says so. */
  private readonly constants = new Map<string, Map<string, Resource>>();
  /** The groups that a field's value, or its keys, have ended up in. */
  private readonly targets = new Map<Field, { readonly value: unknown; readonly groups: Set<string> }>();

  /** `outcome` is that of a new `resource`, which `edit` has made from one whose outcome was `before`. */
  note(resource: Resource, { field, value }: Edit, outcome: Settled, before: Settled): void {
    const own = isRecord(value) ? Object.keys(value) : leavesOf(value).map(([, leaf]) => String(leaf));
    const members = membersOf(outcome);
    for (const { group, text } of members) {
      const texts = this.constants.get(group) ?? new Map<string, Resource>();
      if (!own.includes(text) && !texts.has(text)) this.constants.set(group, texts.set(text, resource));
    }
    const isFree = typeof value !== 'object' || !!field.schema.additionalProperties;
    if (!isFree || field.isGiven || field.isPassedOn || field.schema.enum || this.targets.has(field)) return;
    const had = new Set(membersOf(before).map(({ group, text }) => `${group} ${text}`));
    const added = members.filter(({ group, text }) => own.includes(text) && !had.has(`${group} ${text}`));
    if (added.length > 0)
      this.targets.set(field, { value, groups: new Set(added.map(({ group }) => group)) });
  }

  /** Resources in which a field has a value that was seen beside its own. */
  resources(): Resource[] {
    return [...this.targets].flatMap(([field, { value: seen, groups }]) => {
      const valueOf = (text: string): unknown => {
        if (isRecord(seen)) return { [text]: Object.values(seen)[0] };
        return typeof seen === 'number' ? Number(text) : text;
      };
      const constants = [...groups].flatMap((group) => [...(this.constants.get(group) ?? [])]);
      return [...new Map(constants.toReversed())]
        .toReversed()
        .map(([text, resource]) => ({ resource, value: valueOf(text) }))
        .filter(
          ({ resource, value }) => value !== valueAt(resource, field.path) && isValid(field.schema, value),
        )
        .slice(0, maxForField)
        .map(({ resource, value }) => edited(resource, { field, value }));
    });
  }
}
