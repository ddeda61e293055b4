import { randomBytes } from 'node:crypto';
import { TerminalError } from '../../../controller/outcome.js';
import type { Ref } from '../../../converge/writer.js';
import { idOf, keyOf, type Live } from '../../../kube/kind.js';
import { dig } from '../../../util/json.js';
import type { Child } from './child.js';

interface Value {
  readonly ref: Ref;
  readonly key: string;
  readonly text: string;
  /** As the Secret has it, in base64. */
  readonly stored?: string;
}

/** The values that one pass has asked for with `generated`. Each lives in a key of a child Secret. */
export class Generated {
  private readonly values = new Map<string, Value>();
  private rendered = false;

  get(
    ref: Ref,
    secret: Live | undefined,
    key: string,
    make = (): string => randomBytes(24).toString('hex'),
  ): string {
    const id = `${keyOf(ref.metadata)} ${key}`;
    if (!this.values.has(id)) {
      const stored = (dig(secret, 'data', key) as string | undefined) || undefined;
      if (!stored && this.rendered) throw notRendered(ref, key);
      this.values.set(id, {
        ref,
        key,
        stored,
        text: stored ? Buffer.from(stored, 'base64').toString() : make(),
      });
    }
    return (this.values.get(id) as Value).text;
  }

  /** `children`, with each Secret knowing its values. It throws if one is not rendered where it belongs. */
  placedIn(children: readonly Child[]): Child[] {
    this.rendered = true;
    const placed = [...children];
    for (const { ref, key, text, stored } of this.values.values()) {
      const index = placed.findIndex(({ id }) => id === idOf(ref));
      const child = placed[index];
      const data = child?.object.data as Record<string, string> | undefined;
      if (!child || data?.[key] !== Buffer.from(text).toString('base64')) throw notRendered(ref, key);
      placed[index] = {
        ...child,
        // Bytes that are not UTF-8 stay as they are.
        object: stored ? { ...child.object, data: { ...data, [key]: stored } } : child.object,
        generated: [...(child.generated ?? []), { key, text, isNew: !stored }],
      };
    }
    return placed;
  }
}

function notRendered({ metadata }: Ref, key: string): TerminalError {
  const message = `A value was generated for the key ${key} of Secret ${keyOf(metadata)}, but is not rendered there, so it would be new in each pass`;
  return new TerminalError('InvalidChild', message);
}
