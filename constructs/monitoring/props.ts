import type { DataProps } from '../backup/props.js';
import type { PodSettings } from '../workload/pod-settings.js';
import type { StorageProps } from '../workload/storage.js';
import type { ContainerProps, IdentityProps, Labels, SecretKey } from '../workload/workload.js';

/** What Prometheus and Grafana both take. */
export interface ComponentProps extends ContainerProps, PodSettings {
  /** @default true */
  readonly enabled?: boolean;
  /** @default - a ClusterIP Service on the program's usual port */
  readonly service?: {
    /** @default 'ClusterIP' */
    readonly type?: 'ClusterIP' | 'NodePort' | 'LoadBalancer';
    /** @default - 9090 for Prometheus, 3000 for Grafana */
    readonly port?: number;
    /** Ignored for ClusterIP. @default - one that the cluster picks */
    readonly nodePort?: number;
    /** More labels for the Service alone. @default {} */
    readonly labels?: Labels;
  };
}

/** A group of rules, spelled as in Prometheus' rule files. */
export interface RuleGroup {
  readonly name: string;
  /** @default - the global `evaluation_interval` */
  readonly interval?: string;
  /** How far into the past its rules are evaluated. @default - the global `rule_query_offset` */
  readonly query_offset?: string;
  /** A rule that gives more series or alerts than this fails. @default 0, which is no limit */
  readonly limit?: number;
  /** Put on what each of its rules gives. A rule's own labels win. @default {} */
  readonly labels?: Labels;
  /** Each has `alert` or `record`. */
  readonly rules: readonly {
    readonly alert?: string;
    readonly record?: string;
    readonly expr: string;
    readonly for?: string;
    readonly keep_firing_for?: string;
    readonly labels?: Labels;
    readonly annotations?: Labels;
  }[];
}

/** A server that Prometheus sends to. */
export interface Endpoint {
  readonly url: string;
  /** @default - none */
  readonly basicAuth?: { readonly username: string; readonly passwordSecretRef: SecretKey };
  /** @default - none */
  readonly bearerTokenSecretRef?: SecretKey;
  /** The authority that signed the receiver's certificate, in PEM. @default - the image's authorities */
  readonly caSecretRef?: SecretKey;
}

/** A place that Prometheus sends its samples to. */
export interface RemoteWrite extends Endpoint {
  /** More HTTP headers, such as `X-Scope-OrgID`. @default {} */
  readonly headers?: Labels;
}

export interface PrometheusProps extends ComponentProps, DataProps {
  /** @default - a volume of 10Gi */
  readonly storage?: StorageProps;
  /** For a controller: what the volume holds now, which is less than its size while it grows. @default - its size */
  readonly volumeCapacity?: string | number;
  /** @default '15d' */
  readonly retention?: string;
  /** The oldest samples go once the data is this large. It is at most its default. @default - 80% of the volume */
  readonly retentionSize?: string | number;
  /**
   * A whole prometheus.yml. The props below are added to it.
   * @default - scrapes itself, and the annotated Pods and Services of its namespace
   */
  readonly config?: string;
  /** More entries for `scrape_configs`. They go in a ConfigMap, so name credentials by file. @default [] */
  readonly scrapeConfigs?: readonly object[];
  /** @default [] */
  readonly rules?: readonly RuleGroup[];
  /** Put on every sample and alert that leaves this Prometheus. @default {} */
  readonly externalLabels?: Labels;
  /** @default [] */
  readonly remoteWrite?: readonly RemoteWrite[];
  /** Each gets every alert. @default [] */
  readonly alertmanagers?: readonly Endpoint[];
  /** Accepts samples at `/api/v1/write` from anyone who can reach it. @default false */
  readonly remoteWriteReceiver?: boolean;
}

export interface Datasource {
  readonly name: string;
  /** The plugin's id, such as `prometheus` or `loki`. */
  readonly type: string;
  readonly url: string;
}

/** A dashboard: its JSON, or the address that the Grafana Pod fetches it from. */
export interface Dashboard {
  readonly name: string;
  readonly json?: string;
  readonly url?: string;
}

export interface GrafanaProps extends ComponentProps {
  /** For its database. @default - a volume of 1Gi */
  readonly storage?: StorageProps;
  /**
   * The password of the user `admin`.
   * @default - the key `password` of the Secret `<name>-grafana-password`; without that, each Pod makes its own
   */
  readonly adminPasswordSecretRef?: SecretKey;
  /** @default - the stack's own Prometheus */
  readonly datasources?: readonly Datasource[];
  /** @default [] */
  readonly dashboards?: readonly Dashboard[];
}

export interface MonitoringStackProps extends IdentityProps {
  /**
   * Prometheus listens on its Pod's loopback address, so only port-forward reaches it. Grafana then runs in that Pod,
   * under Prometheus' Pod settings.
   * @default false
   */
  readonly private?: boolean;
  /** @default - enabled, with every default */
  readonly prometheus?: PrometheusProps;
  /** @default - enabled, with every default */
  readonly grafana?: GrafanaProps;
}
