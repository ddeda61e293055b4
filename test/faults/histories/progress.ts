// Law 5: once the faults have ended, all that can go ahead does, with no further change to help it.
import { fingerprint } from '../operators/shop.js';
import { readyOf } from '../site.js';
import type { Journal, Plural } from './journal.js';
import { endOf, ownerOf, passwordIn, taskOf, type Facts } from './laws.js';

/** What has yet to happen for one Shop. `minute` is the last scheduled time that it must have run for. */
export function undone(journal: Journal, shop: any, facts: Facts, minute: number): string[] {
  const { name, namespace, uid, generation, finalizers, deletionTimestamp } = shop.metadata;
  if (deletionTimestamp) return ['it is not finalized'];
  const { spec, status } = shop;
  const child = (plural: Plural, suffix: string) => journal.get(plural, namespace, `${name}-${suffix}`);
  const jobs = journal
    .of(namespace, name)
    .filter(({ plural }) => plural === 'jobs')
    .map(({ object }) => object);
  const task = `migrate-${spec.release}`;
  const migrations = jobs.filter((job) => taskOf(job) === task);
  const reason = readyOf(shop)?.reason;
  const failed = reason === 'StepFailed' && migrations.some((job) => endOf(job) === 'Failed');
  const [page, app] = [child('configmaps', 'page'), child('configmaps', 'app')];
  const password = passwordIn(child('secrets', 'login'));
  const stale = journal
    .all('configmaps', namespace, name, 'part')
    .filter(({ metadata }) => metadata.name !== `${name}-part-${spec.edit}`)
    .filter(({ metadata }) => !metadata.annotations?.['opkit.dev/keep']);
  const earlier = facts.reruns.findLast((each) => each.run === `${uid} ${task}`)?.earlier;

  const wanted: Record<string, unknown> = {
    'its status is of an older spec': status?.observedGeneration === generation,
    [`it says ${reason}: ${readyOf(shop)?.message}`]: reason === 'Reconciled' || failed,
    'it has no finalizer': finalizers?.length,
    'the page is not as rendered': page?.data.edit === String(spec.edit) && ownerOf(page) === uid,
    'the index lacks what was read of the page':
      child('configmaps', 'index')?.data.page === page?.metadata.uid,
    'the part is missing': child('configmaps', `part-${spec.edit}`),
    'the claim is missing': child('persistentvolumeclaims', `data-${spec.suffix}`),
    'the password is missing': password,
    'the database is missing': !spec.database || child('statefulsets', 'database'),
    'the Service is missing': !spec.nodePort || failed || child('services', `door-${spec.suffix}`),
    'the Deployment is missing': !spec.tls || child('deployments', 'web'),
    'an old part is not pruned': failed || stale.length === 0,
    'the app is not as rendered':
      failed ||
      (app?.data.uid === uid && app.data.task === task && app.data.login === fingerprint(password ?? '')),
    'the migration has not run again':
      !earlier || migrations.some((job) => ownerOf(job) === uid && !earlier.has(job.metadata.uid)),
    'a Job is running': journal.all('jobs', namespace, name).every(endOf),
    'the report has not run':
      !spec.scheduled || jobs.some((job) => Number(taskOf(job).split('report-')[1]) >= minute),
  };
  return Object.keys(wanted).filter((problem) => !wanted[problem]);
}
