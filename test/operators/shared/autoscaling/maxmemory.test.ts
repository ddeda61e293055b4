import { Testing } from 'cdk8s';
import { RedisServer } from 'cdk8s-operator-kit/constructs';
import { expect, test } from 'vitest';

const resources = { limits: { memory: '1Gi' } };

function flagsOf(props: object) {
  const chart = Testing.chart();
  new RedisServer(chart, 'redis', { name: 'a', passwordSecretRef: { name: 'a', key: 'a' }, ...props });
  const { args } = Testing.synth(chart).find(({ kind }) => kind === 'StatefulSet').spec.template.spec
    .containers[0];
  return /--maxmemory.*/.exec(args.join(' '))?.[0];
}

test.each([
  [{ resources }, undefined],
  [{ maxmemory: '100Mi' }, '--maxmemory 104857600'],
  [
    { maxmemory: '75%', resources, maxmemoryPolicy: 'allkeys-lru' },
    '--maxmemory 805306368 --maxmemory-policy allkeys-lru',
  ],
])('%j gives %s', (props, flags) => expect(flagsOf(props)).toBe(flags));

test.each([
  [{ maxmemory: '75%' }, 'a share of resources.limits.memory; set that too'],
  [{ maxmemory: '1Gi', resources }, 'use less than resources.limits.memory'],
  ...['100mb', '100m', '0%', '100%', 75].map(
    (maxmemory) => [{ maxmemory, resources }, 'use 2Mi or more'] as const,
  ),
])('%j is refused', (props, message) => expect(() => flagsOf(props)).toThrow(message));
