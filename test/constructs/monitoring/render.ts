import { Chart, Testing } from 'cdk8s';
import { MonitoringStack, type MonitoringStackProps } from 'cdk8s-operator-kit/constructs';

/** The objects of a stack named demo, in the namespace `team`. */
export function renderStack(props: Partial<MonitoringStackProps> = {}) {
  const chart = new Chart(Testing.app(), 'chart', { namespace: 'team' });
  new MonitoringStack(chart, 'stack', { name: 'demo', ...props });
  return index(chart.toJson());
}

/** The text of a ConfigMap's or a Secret's keys. */
export function filesIn({ kind, data }: any): Record<string, string> {
  const decoded = ([key, value]: any) => [key, Buffer.from(value, 'base64').toString()];
  return kind === 'Secret' ? Object.fromEntries(Object.entries(data).map(decoded)) : data;
}

export function index(objects: any[]) {
  const one = (kind: string, suffix = '') =>
    objects.find((each) => each.kind === kind && each.metadata.name.endsWith(suffix));
  return {
    objects,
    one,
    files: (suffix: string) => filesIn(one('ConfigMap', suffix) ?? one('Secret', suffix)),
    pod: (kind: 'StatefulSet' | 'Deployment') => one(kind).spec.template.spec,
  };
}

/** Text that YAML, a shell, Go's templates or `$` expansion could each take for something else. */
export const awkward = `a "b" 'c' $HOME \${HOME} $$ $(id) \\n #x: é\n- second line`;
