import { isQuantity, parseQuantity } from '../../src/kube/quantity.js';
import { quoted, type Problem } from './problems.js';
import type { ContainerProps } from './workload.js';

export interface RedisMemoryProps {
  /** The most that the data may take: a quantity, or a share of the memory limit such as `75%`. @default - no bound */
  readonly maxmemory?: string | number;
  /** What Redis does at `maxmemory`. @default 'noeviction', which refuses writes */
  readonly maxmemoryPolicy?:
    'noeviction' | `allkeys-${'lru' | 'lfu' | 'random'}` | `volatile-${'lru' | 'lfu' | 'random' | 'ttl'}`;
}

type Props = RedisMemoryProps & Pick<ContainerProps, 'resources'>;

const share = /^[1-9][0-9]?%$/;

function limitOf({ resources }: Props): number | undefined {
  const limit = resources?.limits?.memory;
  return isQuantity(limit) ? parseQuantity(limit) : undefined;
}

/** Undefined for a share of no limit, and for what is neither a share nor a quantity. */
function bytesOf(props: Props): number | undefined {
  const [text, limit] = [String(props.maxmemory), limitOf(props)];
  if (share.test(text)) return limit && Math.floor((limit * parseInt(text)) / 100);
  return isQuantity(text) ? Math.floor(parseQuantity(text)) : undefined;
}

export function maxmemoryProblems(props: Props): Problem[] {
  if (props.maxmemory === undefined) return [];
  const [text, bytes] = [String(props.maxmemory), bytesOf(props)];
  const problem = (message: string): Problem[] => [
    { path: 'maxmemory', message: `is ${quoted(text)}${message}` },
  ];
  if (bytes === undefined && share.test(text))
    return problem(', a share of resources.limits.memory; set that too');
  // An empty Redis takes about this much, and would refuse every write.
  if (bytes === undefined || bytes < 2 ** 21)
    return problem('; use 2Mi or more, or a share of the memory limit such as 75%');
  return bytes < (limitOf(props) ?? Infinity) ? [] : problem('; use less than resources.limits.memory');
}

export function maxmemoryArgs(props: Props): string[] {
  return [
    ...(props.maxmemory === undefined ? [] : ['--maxmemory', String(bytesOf(props))]),
    ...(props.maxmemoryPolicy ? ['--maxmemory-policy', props.maxmemoryPolicy] : []),
  ];
}

/** The bytes past which Redis evicts keys, if it ever does. */
export function evictionLimit(props: Props): number | undefined {
  return (props.maxmemoryPolicy ?? 'noeviction') === 'noeviction' ? undefined : bytesOf(props);
}
