import { decodedMappings, encodedMap, TraceMap, type EncodedSourceMap } from '@jridgewell/trace-mapping';
import type { IndexMap } from './source-stacks.js';

/**
 * Splits a source map into sections. Decoded whole, an operator's map takes over 40 MiB of a heap that may have 64, so
 * its first logged error could end it.
 */
export function toIndexMap(whole: EncodedSourceMap, linesPerSection = 2000): IndexMap {
  const { sources, names } = whole;
  const lines = decodedMappings(new TraceMap(whole));
  const sections = Array.from({ length: Math.ceil(lines.length / linesPerSection) }, (_, index) => {
    const line = index * linesPerSection;
    const mappings = lines.slice(line, line + linesPerSection);
    const map = encodedMap(new TraceMap({ version: 3, sources, names, mappings }));
    return { offset: { line, column: 0 as const }, map };
  });
  return { version: 3, sections };
}
