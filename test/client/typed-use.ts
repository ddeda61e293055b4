// Compiled by types.test.ts and never run. Each expected error is a mistake that the types must catch.
import { ConfigMap, Deployment, editable, isApiError, Pod, type Client } from 'cdk8s-operator-kit/client';
import { Elasticsearch } from '../../operators/elasticsearch/eck.js';
import { Guestbook } from '../../operators/guestbook/kind.js';

export async function ourKind(client: Client): Promise<number> {
  const books = client.resource(Guestbook);
  const metadata = { name: 'hall' };
  const book = await books.create({ metadata, spec: { title: 'Hall' } });
  await books.update(book);
  await books.apply({ metadata, spec: { replicas: 2 } });
  await books.patch('hall', { merge: { spec: { contact: null } } });
  // @ts-expect-error A required field is missing.
  await books.create({ metadata, spec: {} });
  // @ts-expect-error It is not one of the enum's values.
  await books.patch('hall', { merge: { spec: { visibility: 'Secret' } } });
  // @ts-expect-error The field is misspelt.
  await books.apply({ metadata, spec: { titel: 'Hall' } });
  // @ts-expect-error A merge patch replaces a list, so each item must be whole.
  await books.patch('hall', { merge: { spec: { entries: [{ author: 'Ada' }] } } });
  // A field with a default is always there once stored.
  return book.spec.display.pageSize;
}

export async function cached(client: Client): Promise<void> {
  const book = client.informer(Guestbook).lister.list()[0]!;
  // @ts-expect-error Cached objects are read-only.
  book.spec.title = 'Inn';
  // @ts-expect-error So are their lists.
  book.spec.tags?.push('new');
  const copy = editable(book);
  copy.spec.tags?.push('new');
  await client.resource(Guestbook).update(copy);
  await client.resource(Guestbook).updateStatus(copy);
}

export async function otherKinds(client: Client): Promise<unknown[]> {
  const { status } = await client.resource(Elasticsearch).get('search');
  const health: 'green' | 'yellow' | 'red' | 'unknown' | undefined = status?.health;
  const deployments = client.resource(Deployment);
  const ready: number | undefined = (await deployments.get('web')).status?.readyReplicas;
  await deployments.patch('web', {
    strategic: { spec: { template: { spec: { containers: [{ name: 'a' }] } } } },
  });
  // @ts-expect-error Replicas are counted in numbers.
  await deployments.patch('web', { merge: { spec: { replicas: '2' } } });
  // @ts-expect-error ECK reports no such field.
  return [health, ready, status?.colour];
}

export function causes(error: unknown): unknown {
  // @ts-expect-error The reason is misspelt.
  isApiError(error, 'Notfound');
  return isApiError(error, 'Invalid') && error.status.details?.causes;
}

export async function subresources(client: Client): Promise<string> {
  await client.resource(Deployment).scale('web', 2);
  await client.resource(Pod).evict('web');
  // @ts-expect-error Only Pods have logs.
  await client.resource(Deployment).logs('web');
  // @ts-expect-error A kind with no spec is no Pod either.
  await client.resource(ConfigMap).evict('web');
  // @ts-expect-error Nor is one whose fields are unknown.
  await client.resource(await client.discover('v1', 'Pod')).exec('web', ['ls']);
  return (await client.resource(Pod).exec('web', ['ls'])).stdout;
}
