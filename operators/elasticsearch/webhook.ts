import { isDeepStrictEqual } from 'node:util';
import { defineWebhook } from 'cdk8s-operator-kit';
import { memoriesOf, specProblems, specWarnings } from './checks.js';
import { MyCustomResource1 } from './kind.js';
import { memoryProblem } from './memory.js';

/** `0.5` as `500m`. A schema takes a whole number or a string, and YAML makes neither of an unquoted 0.5. */
function inMillicores<T>(cpu: T): T | string {
  if (typeof cpu !== 'number' || Number.isInteger(cpu) || cpu < 0) return cpu;
  // Kubernetes rounds up to a thousandth. The precision is cut first, as 2.007 * 1000 is a little over 2007.
  return `${Math.ceil(Number((cpu * 1000).toPrecision(15)))}m`;
}

function decimalUnitWarning(path: string, memory: string | number): string | undefined {
  const [, digits, unit = ''] = /^\+?([0-9.]+)([MGT])$/.exec(String(memory)) ?? [];
  if (!digits) return undefined;
  const less = Math.round(100 * (1 - (1000 / 1024) ** ('MGT'.indexOf(unit) + 2)));
  return `${path} is ${memory}, which counts in thousands and is ${less}% less than ${memory}i; did you mean ${memory}i?`;
}

/** Mends and catches slips. It fails open: the controller checks the spec again. */
export const elasticsearchWebhook = defineWebhook(MyCustomResource1, {
  failurePolicy: 'Ignore',
  timeoutSeconds: 5,
  default({ spec }) {
    for (const size of [spec.elastic_configuration, ...(spec.nodeSets ?? [])])
      size.cpu &&= inMillicores(size.cpu);
  },
  validate({ spec }, request) {
    if (isDeepStrictEqual(spec, request.old?.spec)) return;
    for (const { path, message } of specProblems(spec)) request.refuse(path, message);
    for (const warning of specWarnings(spec)) request.warn(warning);
    for (const { path, memory } of memoriesOf(spec)) {
      const warning = !memoryProblem(path, memory) && decimalUnitWarning(path, memory);
      if (warning) request.warn(warning);
    }
  },
});
