import { randomBytes } from 'node:crypto';
import { TerminalError } from '../../controller/outcome.js';
import type { Ref } from '../../converge/writer.js';
import { isSecret } from '../../kube/groups.js';
import { describeObject, keyOf, type Live } from '../../kube/kind.js';
import { dig } from '../../util/json.js';
import { Found } from './child.js';
import type { Family } from './family.js';
import { invalidChild, type Child } from './render.js';

interface Value {
  readonly ref: Ref;
  readonly key: string;
  readonly text: string;
  /** The Secret as the cache had it, and in it the value, in base64. */
  readonly secret?: Live;
  readonly stored?: string;
}

/** The values that one pass has asked for with `generated`. Each lives in a key of a child Secret. */
export class Generated {
  private readonly values = new Map<string, Value>();
  private settled = false;

  constructor(private readonly family: Family) {}

  get(ref: Ref, key: string, make = (): string => randomBytes(24).toString('hex')): string {
    const id = `${keyOf(ref.metadata)} ${key}`;
    if (!this.values.has(id)) {
      const secret = this.family.find(ref);
      const stored = (dig(secret, 'data', key) as string | undefined) || undefined;
      if (!stored && this.settled) throw notRendered(ref, key);
      this.values.set(id, {
        ref,
        key,
        secret,
        stored,
        text: stored ? Buffer.from(stored, 'base64').toString() : make(),
      });
    }
    return (this.values.get(id) as Value).text;
  }

  /** Call before the first write: a new value must not reach any child while the server has an old one. */
  async settle(children: readonly Child[]): Promise<void> {
    this.settled = true;
    for (const { ref, key, text, secret, stored } of this.values.values()) {
      const child = children.find(
        ({ object }) => isSecret(object) && keyOf(object.metadata) === keyOf(ref.metadata),
      );
      const data = child?.object.data as Record<string, string> | undefined;
      if (!child || data?.[key] !== Buffer.from(text).toString('base64')) throw notRendered(ref, key);
      if (stored) {
        // Bytes that are not UTF-8 stay as they are.
        data[key] = stored;
        child.holdsGenerated = true;
      } else {
        checkStoredFirst(child, text);
        const found = await this.family.lookUp(ref);
        if (found && !this.family.mayTake(found)) throw this.family.nameTaken(found);
        if (found?.metadata.resourceVersion !== secret?.metadata.resourceVersion)
          throw new Found(`Secret ${keyOf(ref.metadata)} changed during the pass`);
      }
    }
  }
}

/** A step that got a value before its Secret is written would get another in each pass, and so never end. */
function checkStoredFirst(secret: Child, text: string): void {
  const spellings = [JSON.stringify(text).slice(1, -1), Buffer.from(text).toString('base64')];
  const earlier = new Set(secret.after);
  for (const { object, after } of earlier) {
    const json = JSON.stringify(object);
    if (object !== secret.object && text && spellings.some((each) => json.includes(each))) {
      const problem = `holds a generated value of ${describeObject(secret.object)}, which waits for it; put the Secret first in order()`;
      throw invalidChild(object, problem);
    }
    for (const step of after) earlier.add(step);
  }
}

function notRendered({ metadata }: Ref, key: string): TerminalError {
  const message = `A value was generated for the key ${key} of Secret ${keyOf(metadata)}, but is not rendered there, so it would be new in each pass`;
  return new TerminalError('InvalidChild', message);
}
