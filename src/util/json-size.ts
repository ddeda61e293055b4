import { isSmallNumber } from './json.js';

export interface JsonLimits {
  readonly depth: number;
  readonly values: number;
}

/**
 * How deep JSON text is nested, and how many values it holds at most, found without building them: `JSON.parse`
 * takes up to 50 times the size of its text. Counting stops at the first limit that is passed.
 */
export function measureJson(text: string, limits: JsonLimits): { values: number; excess?: string } {
  let [depth, values, quoted] = [0, 1, false];
  for (let at = 0; at < text.length; at++) {
    const character = text[at];
    if (character === '"') quoted = !quoted;
    else if (quoted) at += character === '\\' ? 1 : 0;
    else if (character === ']' || character === '}') depth--;
    else if (character === ',' || character === '[' || character === '{') {
      if (character !== ',' && ++depth > limits.depth) {
        return { values, excess: `is nested more than ${limits.depth} levels deep` };
      }
      if (text[at + 1] === ']' || text[at + 1] === '}') continue;
      if (++values > limits.values) return { values, excess: `holds more than ${limits.values} values` };
    }
  }
  return { values };
}

/** Kubernetes stores objects nested 10,000 deep, which overflow the stack of whatever walks them. */
export const maxObjectDepth = 256;

export function isTooDeep(value: unknown, levels: number = maxObjectDepth): boolean {
  if (typeof value !== 'object' || value === null) return false;
  if (levels === 0) return true;
  for (const child of Object.values(value)) if (isTooDeep(child, levels - 1)) return true;
  return false;
}

const maxNumberedMaps = 2000;

/** Why an object cannot be rendered, if it cannot. cdk8s copies it key by key, and by recursion. */
export function problemWithShape(object: object): string | undefined {
  if (isTooDeep(object)) return `is nested over ${maxObjectDepth} levels deep; flatten it`;
  if (numberedMaps(object) <= maxNumberedMaps) return undefined;
  return `has more than ${maxNumberedMaps} maps with keys such as "100"; use lists, or keys with a letter`;
}

function numberedMaps(value: unknown): number {
  if (typeof value !== 'object' || value === null) return 0;
  const own = !Array.isArray(value) && Object.keys(value).some(isSmallNumber) ? 1 : 0;
  return Object.values(value).reduce((sum: number, child) => sum + numberedMaps(child), own);
}
