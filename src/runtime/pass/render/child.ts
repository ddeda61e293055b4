import { TerminalError } from '../../../controller/outcome.js';
import type { Desired } from '../../../converge/desired.js';
import { describeObject, type Kind, type KubeObject, type Live } from '../../../kube/kind.js';
import { stringify } from '../../../util/exact-json.js';

/** A child as it was rendered, with the operator's label. Nothing changes it in place: its digest is stored. */
export interface Child {
  /** As `idOf` gives it. */
  readonly id: string;
  readonly kind: Kind;
  readonly object: Desired;
  /** The ids of the children that must be ready before this one is written. */
  readonly after: readonly string[];
  /** The values in it that `pass.generated` gave. */
  readonly generated?: readonly { readonly key: string; readonly text: string; readonly isNew: boolean }[];
}

/** All that one call of `render` gave. */
export interface Rendering {
  /** By id. */
  readonly children: ReadonlyMap<string, Child>;
  /** The same, in groups that are written one after another. */
  readonly waves: readonly (readonly Child[])[];
  /** By id: the children that `render` has read, as it saw them. */
  readonly seen: ReadonlyMap<string, Live | undefined>;
}

export function hasNewValue({ generated }: Child): boolean {
  return !!generated?.some(({ isNew }) => isNew);
}

/** Whether `child` holds a value that was generated for `secret` and is not stored yet. */
export function holdsNewValueOf(child: Child, secret: Child): boolean {
  if (child === secret || !hasNewValue(secret)) return false;
  const json = stringify(child.object);
  const spellings = (text: string): string[] => [
    stringify(text).slice(1, -1),
    Buffer.from(text).toString('base64'),
  ];
  return !!secret.generated?.some(
    ({ text, isNew }) => isNew && text && spellings(text).some((each) => json.includes(each)),
  );
}

export function invalidChild(object: KubeObject, problem: string): TerminalError {
  return new TerminalError('InvalidChild', `${describeObject(object)} ${problem}`);
}
