import { defineController, Deployment, Service } from 'cdk8s-operator-kit';
import { __Kind__Workload } from '../../constructs/__folder__-workload.js';
import { __Descriptor__ } from './kind.js';

/** The runtime applies what `render` adds, prunes what it no longer adds, and reports Ready. */
export const __prefix__Controller = defineController(__Descriptor__, {
  // The operator's RBAC comes from this list.
  owns: [Deployment, Service],
  render(scope, { metadata, spec }) {
    const workload = new __Kind__Workload(scope, 'workload', { ...spec, name: metadata.name });
    return { endpoint: workload.endpoint };
  },
});
