// On an update the server fills in some fields of a Service from the stored one, so no dry run shows their defaults.
import { groupKindOf } from '../kube/groups.js';
import { fieldsAt } from '../kube/managed-fields.js';
import { dig } from '../util/json.js';
import type { Desired } from './desired.js';
import { isOwnedByOthers, ownFields, withValueAt, type Comparison } from './fields.js';

function hasAddress(object: Comparison['desired']): boolean {
  return groupKindOf(object) === 'Service' && dig(object, 'spec', 'type') !== 'ExternalName';
}

function clusterIpOf(service: object): unknown {
  return (
    dig(service, 'spec', 'clusterIP') || (dig(service, 'spec', 'clusterIPs') as unknown[] | undefined)?.[0]
  );
}

/** Whether the Service should get an address, which only a new one can. */
export function staysHeadless(comparison: Comparison): boolean {
  const { desired, live } = comparison;
  const isTheirs = ['f:clusterIP', 'f:clusterIPs'].some((member) =>
    isOwnedByOthers(comparison, ['f:spec', member]),
  );
  return hasAddress(desired) && !clusterIpOf(desired) && clusterIpOf(live) === 'None' && !isTheirs;
}

function defaultPolicy(service: object): string {
  const hasSelector = Object.keys(dig(service, 'spec', 'selector') ?? {}).length > 0;
  return clusterIpOf(service) === 'None' && !hasSelector ? 'RequireDualStack' : 'SingleStack';
}

/** `desired`, with the default `ipFamilyPolicy` written out if we have set one before, or if that default changes. */
export function withFamilyPolicy(desired: Desired, comparison: Comparison): Desired {
  const path = ['f:spec', 'f:ipFamilyPolicy'];
  if (!hasAddress(desired) || dig(desired, 'spec', 'ipFamilyPolicy') || isOwnedByOthers(comparison, path))
    return desired;
  const isStale =
    fieldsAt(ownFields(comparison), path) ?? defaultPolicy(desired) !== defaultPolicy(comparison.live);
  return isStale ? withValueAt(desired, path, defaultPolicy(desired)) : desired;
}
