// Goes into each bundle, and makes its stacks name the source. Node's --enable-source-maps would read and keep the whole
// map at start. This reads it when a stack with a new place in it is asked for, and keeps only the answers.
import { readFileSync } from 'node:fs';
import { originalPositionFor, TraceMap, type EncodedSourceMap } from '@jridgewell/trace-mapping';

/** A source map in sections, each of which covers the lines from its offset on. */
export interface IndexMap {
  readonly version: 3;
  readonly sections: readonly { offset: { line: number; column: 0 }; map: EncodedSourceMap }[];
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
    return sourcesOf(JSON.parse(readFileSync(new URL(`${programUrl}.map`), 'utf8')) as IndexMap, places);
  } catch {
    // The program was copied without its map. A stack that names the bundle is better than none.
    return undefined;
  }
}

/** `FILE:LINE:COLUMN` for each `LINE:COLUMN` of the bundle. Only one section is decoded at a time. */
export function sourcesOf({ sections }: IndexMap, places: readonly string[]): Map<string, string> {
  const found = new Map<string, string>();
  for (const [index, { offset, map }] of sections.entries()) {
    const end = sections[index + 1]?.offset.line ?? Infinity;
    let section: TraceMap | undefined;
    for (const place of places) {
      const [line = 0, column = 0] = place.split(':').map(Number);
      if (line <= offset.line || line > end) continue;
      section ??= new TraceMap(map);
      const original = originalPositionFor(section, { line: line - offset.line, column: column - 1 });
      if (original.source !== null)
        found.set(place, `${original.source}:${original.line}:${original.column + 1}`);
    }
  }
  return found;
}
