import { DNS_LABEL } from '../../src/kube/names.js';
import { digest } from '../../src/util/digest.js';

/** The limit of a StatefulSet and a CronJob, which is the lowest. */
const longest = 52;
const digits = 10;
const endsInDigest = new RegExp(`-[0-9a-f]{${digits}}$`);

/**
 * A name that suits a child of any kind, and a label's value, for a resource of any name. It is `name` itself where
 * that will do, or else as much of it as fits and a digest: `www.example.com` gives `www-example-com-80fc0fb926`.
 * Clusters hold these names, so the method never changes.
 */
export function childName(name: string): string {
  // A name that looks like one of the results would otherwise get another resource's children.
  if (DNS_LABEL.test(name) && name.length <= longest && !endsInDigest.test(name)) return name;
  const stem = name
    .toLowerCase()
    .replace(/[^a-z0-9]/g, '-')
    .replace(/^(?![a-z])/, 'x')
    .slice(0, longest - digits - 1);
  return `${stem}-${digest(name).slice(0, digits)}`;
}
