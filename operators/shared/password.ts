import { randomBytes } from 'node:crypto';
import { Secret, type Pass } from 'cdk8s-operator-kit';
import { Manifest, type WorkloadNames } from 'cdk8s-operator-kit/constructs';
import type { Construct } from 'constructs';

const generatedAnnotation = 'opkit.dev/generated';

interface SecretKey {
  readonly name: string;
  readonly key: string;
}

/** Where a workload finds its password: in `ref`, else in a Secret rendered here with `text` or a random one. */
export function renderPassword(
  scope: Construct,
  pass: Pick<Pass<typeof Secret>, 'child' | 'generated'>,
  { passwordSecret: name, labels }: WorkloadNames,
  { ref, text }: { readonly ref?: SecretKey; readonly text?: string },
): SecretKey {
  const live = pass.child(Secret, name);
  // A reference to our own Secret must not get it pruned.
  if (ref && !(ref.name === name && live)) return ref;

  // A password that has been taken out of the spec was there for all to read, so it is not kept.
  const withdrawn = !ref && live?.metadata.annotations?.[generatedAnnotation] === 'false';
  const given = ref ? undefined : text;
  const password = given || (withdrawn ? randomBytes(24).toString('hex') : pass.generated(name, 'password'));
  new Manifest(scope, 'password', Secret, {
    metadata: { name, labels, annotations: { [generatedAnnotation]: String(!given) } },
    data: { password: Buffer.from(password).toString('base64') },
  });
  return ref ?? { name, key: 'password' };
}
