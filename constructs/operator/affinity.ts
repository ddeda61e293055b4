import type { Affinity, NodeSelector } from 'kubernetes-types/core/v1.js';

/** An affinity that demands what both demand, and prefers what either prefers. */
export function mergeAffinities(a?: Affinity, b?: Affinity): Affinity | undefined {
  if (!a || !b) return a ?? b;
  const required = 'requiredDuringSchedulingIgnoredDuringExecution';
  const preferred = 'preferredDuringSchedulingIgnoredDuringExecution';
  const ofPods = (key: 'podAffinity' | 'podAntiAffinity'): Affinity['podAffinity'] =>
    (a[key] ?? b[key]) && {
      [required]: joined(a[key]?.[required], b[key]?.[required]),
      [preferred]: joined(a[key]?.[preferred], b[key]?.[preferred]),
    };
  return {
    nodeAffinity: (a.nodeAffinity ?? b.nodeAffinity) && {
      [required]: intersectSelectors(a.nodeAffinity?.[required], b.nodeAffinity?.[required]),
      [preferred]: joined(a.nodeAffinity?.[preferred], b.nodeAffinity?.[preferred]),
    },
    podAffinity: ofPods('podAffinity'),
    podAntiAffinity: ofPods('podAntiAffinity'),
  };
}

/** A node has to match only one term, so a list of both sides' terms would allow more nodes than either. */
function intersectSelectors(a?: NodeSelector, b?: NodeSelector): NodeSelector | undefined {
  if (!a || !b) return a ?? b;
  return {
    nodeSelectorTerms: a.nodeSelectorTerms.flatMap((one) =>
      b.nodeSelectorTerms.map((other) => ({
        matchExpressions: joined(one.matchExpressions, other.matchExpressions),
        matchFields: joined(one.matchFields, other.matchFields),
      })),
    ),
  };
}

function joined<T>(a?: T[], b?: T[]): T[] | undefined {
  return a && b ? [...a, ...b] : (a ?? b);
}
