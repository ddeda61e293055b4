import { ApiObject, Chart, type ChartProps } from 'cdk8s';
import type { Construct } from 'constructs';
import type { CustomKind } from '../../src/kind/define.js';
import { admit } from '../../src/kind/validate/admit.js';
import { versionsOf } from '../../src/kind/versions.js';
import { describeObject, splitApiVersion, type KubeObject } from '../../src/kube/kind.js';
import { placeIn } from '../../src/util/place.js';
import { onManifest } from '../manifest.js';

export interface SampleChartProps extends ChartProps {
  /** The kinds whose objects are checked. Objects of any other kind pass unchecked. */
  readonly kinds: readonly CustomKind[];
}

/** A chart of sample resources. Synth fails if one breaks its kind's schema, CEL rules aside. */
export class SampleChart extends Chart {
  constructor(scope: Construct, id: string, { kinds, ...props }: SampleChartProps) {
    super(scope, id, props);
    // Samples are checked at synth, when the stack no longer says where each was written.
    const places = new Map<ApiObject, string>();
    this.node.setContext(onManifest, (sample: ApiObject) => {
      const trace = { stack: '' };
      Error.captureStackTrace(trace, sample.constructor);
      places.set(sample, placeIn(trace.stack, process.cwd()));
    });
    this.node.addValidation({
      validate: () =>
        this.node
          .findAll()
          .filter((child) => ApiObject.isApiObject(child))
          .flatMap((child) =>
            problems(child.toJson() as KubeObject, kinds).map((each) => each + (places.get(child) ?? '')),
          ),
    });
  }
}

function problems(object: KubeObject, kinds: readonly CustomKind[]): string[] {
  const { group } = splitApiVersion(object.apiVersion);
  const versions = kinds
    .flatMap(versionsOf)
    .filter((kind) => kind.group === group && kind.kind === object.kind);
  if (versions.length === 0) return [];
  const kind = versions.find(({ apiVersion }) => apiVersion === object.apiVersion);
  const messages = kind
    ? admit(kind, object, { strict: true }).issues.map(({ message }) => message)
    : [
        `apiVersion is ${object.apiVersion}; use ${versions.map(({ apiVersion }) => apiVersion).join(' or ')}`,
      ];
  return messages.map((message) => `${describeObject(object)}: ${message}`);
}
