// Refusals in the form that ECK's validation gives them.
const heading = 'Elasticsearch.elasticsearch.k8s.elastic.co "search" is invalid: ';
export const denial = (...faults: string[]) =>
  heading + (faults.length > 1 ? `[${faults.join(', ')}]` : faults[0]);

export const cause =
  'decreasing storage size is not supported: an attempt was made to decrease storage size for claim elasticsearch-data';
export const field = 'spec.nodeSets[0].volumeClaimTemplates';

/** ECK 2.13 prints the value in Go's syntax, and 3.5 as JSON. */
export const values = {
  '2.13.0': `[]v1.PersistentVolumeClaim{${'v1.PersistentVolumeClaim{ObjectMeta:v1.ObjectMeta{Name:"a: }", CreationTimestamp:time.Date(1, time.January, 1, 0, 0, 0, 0, time.UTC), DeletionTimestamp:<nil>, Labels:map[string]string(nil)}, Selector:(*v1.LabelSelector)(nil)}, '.repeat(10)}}`,
  '3.5.0': JSON.stringify(
    Array(20).fill({ metadata: { name: 'a": ]' }, spec: { resources: { requests: { storage: '1Gi' } } } }),
  ),
};
