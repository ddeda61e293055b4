// Fields to which a release's values add. What main.ts has put there stays in the template, and not in values.yaml,
// where "helm upgrade --reuse-values" would keep it as it was in the old chart.
import { Lines, onlyIf, toTemplate } from './template.js';

/** JSON that Go's YAML reader gives back exactly: it refuses some characters that JSON leaves unescaped. */
export function helpersOf(name: string): string {
  return `{{- define "${name}.json" }}
{{- $text := toJson . }}
{{- range $code := concat (untilStep 127 160 1) (list 65279 65534 65535) }}
{{- $text = replace (printf "%c" $code) (printf "\\\\u%04x" $code) $text }}
{{- end }}
{{- $text }}
{{- end }}
`;
}

export class Fields {
  constructor(private readonly name: string) {}

  /** The entries of `own`, and those of the map `values`, which win. */
  map(field: string, own: object = {}, values: string): Lines {
    const kept = Object.entries(own).map(([key, value]: [string, unknown]) =>
      onlyIf(`not (hasKey (${values} | default dict) ${JSON.stringify(key)})`, toTemplate({ [key]: value })),
    );
    const added = `{{- range $key, $value := ${values} }}\n${this.json('$key')}: ${this.json('$value')}\n{{- end }}\n`;
    return this.field(field, values, kept, added);
  }

  /** The items of `own`, then those of the list `values`. */
  list(field: string, own: readonly unknown[] = [], values: string): Lines {
    const kept = own.map((item) => toTemplate([item]));
    return this.field(field, values, kept, this.items(values));
  }

  /**
   * For items that have a name, which no two may share. Those of `values` win, and come last. But Kubernetes expands
   * `$(NAME)` only from earlier variables, so one that `own` refers to is replaced where it stands.
   */
  named(field: string, own: readonly { name?: string; value?: string }[] = [], values: string): Lines {
    const names = `{{- $${field} := list }}{{ range ${values} }}{{ $${field} = append $${field} .name }}{{ end }}\n`;
    const used = own.filter(({ name }) => own.some(({ value }) => value?.includes(`$(${name})`)));
    const kept = own.map((item) => {
      const name = JSON.stringify(item.name);
      const replacement = used.includes(item) ? this.items(values, `eq .name ${name}`) : '';
      return onlyIf(`not (has ${name} $${field})`, toTemplate([item])) + replacement;
    });
    if (kept.length > 0) kept.unshift(names);
    const placed = used.map(({ name }) => JSON.stringify(name)).join(' ');
    return this.field(field, values, kept, this.items(values, placed && `not (has .name (list ${placed}))`));
  }

  /** `value` if it is set, and else `own`. */
  whole(field: string, own: unknown, value: string): Lines {
    const otherwise = own === undefined ? '' : `{{- else }}\n${toTemplate({ [field]: own })}`;
    return new Lines(onlyIf(value, `${field}: ${this.json(value)}\n${otherwise}`));
  }

  private items(values: string, condition?: string): string {
    const item = `- ${this.json('.')}\n`;
    return `{{- range ${values} }}\n${condition ? onlyIf(condition, item) : item}{{- end }}\n`;
  }

  private json(value: string): string {
    return `{{ include "${this.name}.json" ${value} }}`;
  }

  private field(field: string, values: string, kept: readonly string[], added: string): Lines {
    const text = `${field}:\n${[...kept, added].join('').replace(/^(?=.)/gm, '  ')}`;
    return new Lines(kept.length > 0 ? text : onlyIf(values, text));
  }
}
