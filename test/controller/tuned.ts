// An operator with settings.
import * as kit from 'cdk8s-operator-kit';
import { Manifest } from 'cdk8s-operator-kit/constructs';
import { Gadget } from '../testing/gadget.js';

const { z } = kit;
const settings = kit.defineSettings({
  image: z.string().default('redis:8').describe('for the servers'),
  copies: z.int().default(1),
  verbose: z.boolean().default(false),
  zones: z.array(z.string().regex(/^(?!-)/)).default([]),
  'api-token': z.string().optional(),
});
const admission = kit.defineSettings({ tier: z.enum(['small', 'large']).default('small') });

export const controller = kit.defineController(Gadget, {
  owns: [kit.ConfigMap],
  uses: { settings, admission },
  render(scope, { metadata, spec }, { settings }, pass) {
    const data = { image: settings.image, copies: settings.copies.toFixed(), text: spec.text };
    new Manifest(scope, 'map', kit.ConfigMap, { metadata: { name: metadata.name }, data });
    if (settings['api-token']) pass.event('Normal', 'Called', `with ${settings['api-token']}`);
  },
});
const webhook = kit.defineWebhook(Gadget, {
  uses: { admission },
  default: ({ spec }, _request, { admission }) => void (spec.text = admission.tier),
});
export const operator = kit.defineOperator({ name: 'tuned', controllers: [controller], webhooks: [webhook] });
