// The annotations by which a manifest or a child says how it is to be treated. They are stored, so they never change.

/** "true" keeps an object from being pruned or going with its resource, and "false" lets a child volume go. */
export const keepAnnotation = 'opkit.dev/keep';
/** "true" has an object deleted and created again for a change to an immutable field. "orphan" spares what it owns. */
export const recreateAnnotation = 'opkit.dev/recreate';
/** A digest of the child as it was last rendered. In format 1 it covers the owner's UID, and a dot and more follow. */
export const hashAnnotation = 'opkit.dev/hash';
/** On a kept Secret: the keys that hold generated values, with commas between. */
export const generatedAnnotation = 'opkit.dev/generated';
/** On a Pod template: a digest of the configuration that it refers to. */
export const checksumAnnotation = 'opkit.dev/checksum';
/** What `managedFields` cannot say of the last apply, as JSON. */
export const appliedAnnotation = 'opkit.dev/applied';
/** Where client-side `kubectl apply` keeps a copy of the object, a Secret's data included. */
export const lastAppliedAnnotation = 'kubectl.kubernetes.io/last-applied-configuration';
