// How an object that was changed differs from one that was created so.
import { isBuiltIn } from '../../../src/kube/groups.js';
import { differingPaths, valueAt } from '../../../testing/field-path.js';

const ourMarks = /opkit\.dev\/|^argocd\./;
const jobMarks = /controller-uid$|job-name$/;

const isInjected = (item: any) => (item?.name ?? item?.key) === 'injected';

/** Without the server's bookkeeping, what it allots, and the kit's own marks. */
function comparable({ status, metadata, ...body }: any, form: any) {
  const unmarked = (map = {}) => Object.entries(map).filter(([key]) => !ourMarks.test(key));
  const content = {
    ...body,
    labels: Object.fromEntries(unmarked(metadata.labels)),
    annotations: Object.fromEntries(unmarked(metadata.annotations)),
  };
  const written = JSON.stringify(form);
  const text = JSON.stringify(content, (key, value) => {
    if (jobMarks.test(key) || key === 'deprecated.daemonset.template.generation') return undefined;
    // The controller manager fills in the one, and removes the other.
    if (key === 'rules' && body.aggregationRule) return undefined;
    if (key === 'taints') return value.find((taint: any) => !taint.key.endsWith('/not-ready'));
    // Where another writer's item stands in a list depends on when it came.
    if (Array.isArray(value) && value.some(isInjected))
      return value.toSorted((a, b) => +isInjected(a) - +isInjected(b));
    if (body.kind !== 'Service' || written.includes(`"${key}"`)) return value;
    if (/^clusterIPs?$/.test(key)) return String(value) === 'None' ? value : 'allotted';
    return /nodePort$/i.test(key) ? 'allotted' : value;
  });
  return JSON.parse(text.replace(/kube-api-access-\w+/g, 'kube-api-access'));
}

function lines(changed: object, created: object): string[] {
  return differingPaths(changed, created).map((path) => {
    const [is, wanted] = [changed, created].map((each) => JSON.stringify(valueAt(each, path)));
    return `.${path.join('.')} is ${is}, and in a new object ${wanted}`;
  });
}

/** A line for each field in which they differ. Both were last written as `form`. */
export function difference(changed: object, created: object, form: any): string[] {
  const found = lines(comparable(changed, form), comparable(created, form));
  // The exception to the law: a count that is no longer set stays, for an autoscaler.
  const count = form.kind === 'Widget' ? 'instances' : form.apiVersion === 'apps/v1' && 'replicas';
  const left = count && form.spec?.[count] === undefined && new RegExp(`^\\.spec\\.${count} is [1-9]`);
  // An apply makes an emptied struct nil, which to a built-in kind is the same, but for a selector.
  const emptied = /(?<![sS]elector) is undefined, and in a new object \{("\w+":(0|null))?\}$/;
  // A partition of 0 is the same as none.
  const partition = '.spec.updateStrategy.rollingUpdate is {"partition":0}, and in a new object undefined';
  return found
    .filter((line) => line !== partition || form.spec.updateStrategy.type !== 'RollingUpdate')
    .filter((line) => !(left && left.test(line)))
    .filter((line) => !(isBuiltIn(form) && emptied.test(line)));
}
