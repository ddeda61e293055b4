// The value watchNamespaces, which does to the manager's flags, rights and webhooks what the prop of that name does.
import type { MutatingWebhook } from 'kubernetes-types/admissionregistration/v1.js';
import type { LabelSelector } from 'kubernetes-types/meta/v1.js';
import { isGuard } from '../../src/controller/authorize-path.js';
import type { KubeObject } from '../../src/kube/kind.js';
import { dig } from '../../src/util/json.js';
import { namespaceNameLabel, type Watch } from '../packaging/watch.js';
import { standIns } from '../packaging/project.js';
import { eachWatched, Lines, namespace, onlyIf, toTemplate, watchedName } from './template.js';

export class WatchTemplates {
  /** The pipeline that gives the namespaces. None means all. */
  private readonly list: string;

  constructor(private readonly watch: Watch) {
    const own = watch.namespaces.map((each) => {
      const format = JSON.stringify(each.replaceAll(standIns.OPKIT_NAMESPACE, '%[1]s'));
      return format.includes('%') ? `(printf ${format} ${namespace})` : format;
    });
    this.list = `($.Values.watchNamespaces | default (${['list', ...own].join(' ')}) | uniq)`;
  }

  /** Items of the manager's arguments. */
  args(): Lines {
    if (!this.watch.byLabel) return new Lines(this.forEach(toTemplate([`--namespace=${watchedName}`])));
    const problem = 'watchNamespaces cannot be set: this operator selects its namespaces by their labels';
    return new Lines(onlyIf('$.Values.watchNamespaces', `{{- fail "${problem}" }}\n`));
  }

  /** For the role with the controllers' rights or its binding, be it the cluster's or that of a watched namespace. */
  rights(object: KubeObject): string {
    const { local, cluster } = this.watch.rules;
    const binds = object.kind.endsWith('Binding');
    const { roleRef } = object as { roleRef?: object };
    const inWatched = toTemplate({
      ...object,
      kind: binds ? 'RoleBinding' : 'Role',
      metadata: { ...object.metadata, namespace: watchedName },
      ...(binds ? { roleRef: { ...roleRef, kind: 'Role' } } : { rules: local }),
    });
    const perNamespace = local.length > 0 ? this.forEach(`---\n${inWatched}`) : '';
    if (!object.kind.startsWith('Cluster')) return perNamespace;
    if (this.watch.namespaces.length > 0) return toTemplate(object);
    const rest = cluster.length > 0 ? toTemplate(binds ? object : { ...object, rules: cluster }) : '';
    return onlyIf(this.list, `${rest}${perNamespace}{{- else }}\n${toTemplate(object)}`);
  }

  /** Outside its namespaces the operator has no rights, and its webhooks are not called. A guard holds everywhere, and needs none. */
  webhook(entry: MutatingWebhook): object {
    if (isGuard(entry)) return entry;
    return entry.rules?.every((rule) => dig(rule, 'scope') === 'Namespaced') ? this.narrowed(entry) : entry;
  }

  /** For a webhook, or the spec of a ControllerRing, whose sharder assigns only what is in these namespaces. */
  narrowed({ namespaceSelector: own, ...rest }: { readonly namespaceSelector?: LabelSelector }): object {
    const others = own?.matchExpressions?.filter((each) => !this.watch.isOwn(each)) ?? [];
    const values = new Lines(`values: {{ toJson ${this.list} }}\n`);
    const matchExpressions = [...others, { key: namespaceNameLabel, operator: 'In', values }];
    const narrowed = toTemplate({ namespaceSelector: { ...own, matchExpressions } });
    const otherwise = own ? `{{- else }}\n${toTemplate({ namespaceSelector: own })}` : '';
    return { ...rest, namespaceSelector: new Lines(onlyIf(this.list, narrowed + otherwise)) };
  }

  private forEach(template: string): string {
    return `{{- range ${eachWatched} := ${this.list} }}\n${template}{{- end }}\n`;
  }
}
