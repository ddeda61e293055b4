// An operator with settings, and what the compiler says of them.
import type { App } from 'cdk8s';
import * as kit from 'cdk8s-operator-kit';
import { Manifest, OperatorChart } from 'cdk8s-operator-kit/constructs';
import { runPass } from 'cdk8s-operator-kit/testing';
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

export function typed(app: App) {
  const props = { operator, image: 'i' };
  const token = { secret: 'a', key: 'b' };
  new OperatorChart(app, 'a', { ...props, settings: { copies: 2, tier: 'large', 'api-token': token } });
  // @ts-expect-error There is no such setting.
  new OperatorChart(app, 'b', { ...props, settings: { copes: 2 } });
  // @ts-expect-error It is not one of the choices.
  new OperatorChart(app, 'c', { ...props, settings: { tier: 'huge' } });
  // @ts-expect-error It is a number.
  return runPass(controller, { resource: { metadata: { name: 'a' }, spec: {} }, settings: { copies: 'two' } });
}
