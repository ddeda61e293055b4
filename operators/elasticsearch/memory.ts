import { parseQuantity } from 'cdk8s-operator-kit';

// No JVM with Elasticsearch in it starts in less, so a smaller amount can only be a slip of the unit.
const least = '128Mi';

/**
 * Why `memory`, the value of the field `path`, cannot be what was meant, if it cannot. `4m` is a valid quantity,
 * but it is four thousandths of a byte.
 */
export function memoryProblem(path: string, memory: string | number): string | undefined {
  const bytes = parseQuantity(memory);
  const floor = parseQuantity(least);
  if (bytes >= floor) return undefined;
  const [, digits, unit] = /^\+?([0-9.]+)(m?)$/.exec(String(memory)) ?? [];
  if (digits === undefined) return `${path} is ${memory}, too little for Elasticsearch; use ${least} or more`;
  const meant = parseQuantity(`${digits}Mi`) >= floor ? `${digits}Mi` : `${digits}Gi`;
  const literal = unit ? `${bytes} bytes (m is a thousandth)` : `${bytes} bytes`;
  return `${path} is ${memory}, which means ${literal}; did you mean ${meant}?`;
}

// Half goes to the heap, and under this the rest does not hold the JVM and the modules of version 8.
const advised = '1Gi';

/** Says so if Elasticsearch is unlikely to start in `memory`. */
export function memoryWarning(path: string, memory: string | number): string | undefined {
  if (parseQuantity(memory) >= parseQuantity(advised) || memoryProblem(path, memory)) return undefined;
  return `${path} is ${memory}, in which Elasticsearch is likely to be OOMKilled as it starts; use ${advised} or more`;
}
