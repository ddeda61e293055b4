import { Manifest } from 'cdk8s-operator-kit/constructs';
import type { Construct } from 'constructs';
import { __Descriptor__ } from './kind.js';

export const sample = {
  metadata: { name: '__sample__' },
  spec: { image: 'nginxinc/nginx-unprivileged:1.28-alpine' },
};

export function __prefix__Sample(scope: Construct): void {
  new Manifest(scope, 'sample', __Descriptor__, sample);
}
