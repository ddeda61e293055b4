// Goes into each bundle, and makes its stacks name the source. Node's --enable-source-maps would read and keep the whole
// map at start. This reads it when a stack with a new place in it is asked for, and keeps only the answers.
import { readFileSync } from 'node:fs';

/** The map is a module, so that every Dockerfile that copies the programs copies it too. */
export const mapPrefix = 'export default ';

export function mapPathOf(program: string): string {
  return program.replace(/\.js$/, '.map.js');
}

interface SourceMap {
  readonly sources: readonly string[];
  readonly mappings: string;
}

/** V8 calls `prepareStackTrace` when a stack is first read, so an error that is only caught costs nothing. */
export function mapStacks(programUrl: string): void {
  const format = Error.prepareStackTrace?.bind(Error);
  const known = new Map<string, string | undefined>();
  const frame = new RegExp(`${programUrl.replace(/[^\w/]/g, '\\$&')}:(\\d+:\\d+)`, 'g');
  Error.prepareStackTrace = (error, sites): unknown => {
    const stack: unknown = format?.(error, sites) ?? [error, ...sites].map(String).join('\n    at ');
    // undici closes each idle connection with such an error, and Node reads its stack though nobody is shown it.
    if (typeof stack !== 'string' || (error as NodeJS.ErrnoException).code === 'UND_ERR_INFO') return stack;
    const fresh = [...stack.matchAll(frame)]
      .map(([, place = '']) => place)
      .filter((place) => !known.has(place));
    if (fresh.length > 0) {
      const found = lookUp(programUrl, fresh);
      for (const place of fresh) known.set(place, found?.get(place));
    }
    return stack.replace(frame, (whole, place: string) => known.get(place) ?? whole);
  };
}

export function lookUp(programUrl: string, places: readonly string[]): Map<string, string> | undefined {
  try {
    const text = readFileSync(new URL(mapPathOf(programUrl)), 'utf8');
    return sourcesOf(JSON.parse(text.slice(mapPrefix.length)) as SourceMap, places);
  } catch {
    // The program was copied without its map. A stack that names the bundle is better than none.
    return undefined;
  }
}

const digits = new Uint8Array(128);
for (const [value, digit] of [
  ...'ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/',
].entries())
  digits[digit.charCodeAt(0)] = value;

/**
 * `FILE:LINE:COLUMN` for each `LINE:COLUMN` of the bundle. The libraries for this decode every mapping into an array,
 * which can take more memory than the operator has; one scan needs none.
 */
export function sourcesOf({ sources, mappings }: SourceMap, places: readonly string[]): Map<string, string> {
  const wanted = new Map<number, number[]>();
  for (const [line = 0, column = 0] of places.map((place) => place.split(':').map(Number)))
    wanted.set(line, [...(wanted.get(line) ?? []), column]);
  const found = new Map<string, string>();
  let at = 0;
  // A base64 VLQ: five bits a digit, the lowest first, and the sign in the very lowest.
  const number = (): number => {
    let value = 0;
    for (let shift = 0, digit = 32; digit & 32; shift += 5) {
      digit = digits[mappings.charCodeAt(at++)] ?? 0;
      value |= (digit & 31) << shift;
    }
    return value & 1 ? -(value >>> 1) : value >>> 1;
  };
  const goesOn = (): boolean => at < mappings.length && mappings[at] !== ',' && mappings[at] !== ';';

  // Each number is a difference from the same one of the mapping before.
  let [source, sourceLine, sourceColumn] = [0, 1, 1];
  for (let line = 1; at < mappings.length; line++, at++) {
    const columns = wanted.get(line);
    for (let column = 1; goesOn(); at += Number(mappings[at] === ',')) {
      column += number();
      if (!goesOn()) continue;
      source += number();
      sourceLine += number();
      sourceColumn += number();
      if (goesOn()) number();
      if (columns)
        for (const each of columns)
          if (each >= column)
            found.set(`${line}:${each}`, `${sources[source]}:${sourceLine}:${sourceColumn}`);
    }
  }
  return found;
}
