const passesEach = 10;
// What a key, its list and a text take beside their characters.
const overhead = 100;
// In characters. A history has four generations, and each may exceed this by one resource's passes.
const generationSize = 2 ** 20;

/**
 * The last passes of the resources that had one most recently. It holds them as JSON text, whose size is known and
 * which keeps no object of the cluster alive.
 */
export class History {
  // Apart, so that a flood of ready resources does not push out the few that people ask about.
  private readonly ready = new Generations();
  private readonly unready = new Generations();

  add(key: string, pass: string, isReady: boolean): void {
    const passes = this.take(key) ?? [];
    if (passes.push(pass) > passesEach) passes.shift();
    (isReady ? this.ready : this.unready).put(key, passes);
  }

  /** Oldest first. */
  of(key: string): readonly string[] {
    return this.ready.get(key) ?? this.unready.get(key) ?? [];
  }

  take(key: string): string[] | undefined {
    return this.ready.take(key) ?? this.unready.take(key);
  }
}

/** Two generations: when the young one is full, the old one goes as a whole. That costs less than an exact order. */
class Generations {
  private young = new Map<string, string[]>();
  private old = new Map<string, string[]>();
  private size = 0;

  get(key: string): string[] | undefined {
    return this.young.get(key) ?? this.old.get(key);
  }

  take(key: string): string[] | undefined {
    const passes = this.get(key);
    if (passes && this.young.delete(key)) this.size -= sizeOf(key, passes);
    else if (passes) this.old.delete(key);
    return passes;
  }

  put(key: string, passes: string[]): void {
    if (this.size >= generationSize)
      [this.old, this.young, this.size] = [this.young, new Map<string, string[]>(), 0];
    this.young.set(key, passes);
    this.size += sizeOf(key, passes);
  }
}

function sizeOf(key: string, passes: readonly string[]): number {
  return passes.reduce((sum, pass) => sum + pass.length + overhead, key.length + overhead);
}
