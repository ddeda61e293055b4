import { defineWebhook } from 'cdk8s-operator-kit';
import { __Descriptor__ } from './kind.js';

/** For what a schema cannot say. While the operator is down, nobody can create or change a __Kind__. */
export const __prefix__Webhook = defineWebhook(__Descriptor__, {
  // #if defaulting
  default(draft) {
    draft.metadata.labels = { 'app.kubernetes.io/name': '__lower__', ...draft.metadata.labels };
  },
  // #end
  // #if validation
  // A schema's rules cannot see labels.
  validate({ metadata }, request) {
    const team = request.old?.metadata.labels?.team;
    if (team !== undefined && metadata.labels?.team !== team) {
      request.refuse('metadata.labels.team', `cannot be changed from "${team}"`);
    }
  },
  // #end
});
