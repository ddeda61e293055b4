import { CronJob, defineController, defineOperator, defineWebhook } from 'cdk8s-operator-kit';
import { childName, Manifest, restrictedContainer, restrictedPod } from 'cdk8s-operator-kit/constructs';
import { DailyJob } from './kind.js';

const controller = defineController(DailyJob, {
  owns: [CronJob],
  render(scope, { metadata, spec: { image, at, timeZone = 'Etc/UTC' } }) {
    const schedule = `${at.minute} ${at.hour} * * *`;
    const pod = {
      restartPolicy: 'OnFailure',
      securityContext: restrictedPod(65532),
      containers: [{ name: 'job', image, securityContext: restrictedContainer() }],
    };
    new Manifest(scope, 'job', CronJob, {
      // A resource's name may have 253 characters, and a CronJob's only 52.
      metadata: { name: metadata.name.length > 52 ? childName(metadata.name) : metadata.name },
      spec: { schedule, timeZone, jobTemplate: { spec: { template: { spec: pod } } } },
    });
    return { schedule };
  },
});

/** It also judges what is sent as v1alpha1, which the API server converts first. */
const webhook = defineWebhook(DailyJob, {
  validate({ spec: { timeZone } }, request) {
    try {
      new Intl.DateTimeFormat('en', { timeZone });
    } catch {
      request.refuse('spec.timeZone', `is ${timeZone}, which is no time zone; use one such as Europe/Oslo`);
    }
  },
});

export const operator = defineOperator({ name: 'daily-job', controllers: [controller], webhooks: [webhook] });
