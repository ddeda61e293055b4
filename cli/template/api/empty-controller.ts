import { defineController } from 'cdk8s-operator-kit';
import { __Descriptor__ } from './kind.js';

export const __prefix__Controller = defineController(__Descriptor__, {
  // List every kind that `render` adds. The operator's RBAC comes from this.
  owns: [],
  // It is given a scope to add the children to, and the resource.
  render() {},
});
