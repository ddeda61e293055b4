import type { Cluster } from './cluster.js';

/** The API of the Prometheus behind a Service. */
export function prometheusAt(cluster: Cluster, service: string, namespace = cluster.namespace) {
  return prometheusApi((path) => cluster.get(`${service}:9090`, path, namespace));
}

/** The API of dist/'s Prometheus, which listens only inside its Pod. This asks it as its Grafana does. */
export function bundledPrometheus(cluster: Cluster) {
  const wget = ['-n=opkit-system', 'exec', 'opkit-prometheus-0', '-c=grafana', '--', 'wget', '-qO-'];
  return prometheusApi((path) => cluster.kubectl([...wget, `http://127.0.0.1:9090${path}`]));
}

function prometheusApi(get: (path: string) => Promise<string>) {
  const api = async (path: string) => JSON.parse(await get(`/api/v1/${path}`)).data;
  /** Each series' labels, and its number as `value`, now or at `time` in seconds. */
  async function query(expr: string, time?: number): Promise<any[]> {
    const { result } = await api(`query?query=${encodeURIComponent(expr)}${time ? `&time=${time}` : ''}`);
    return result.map(({ metric, value }: any) => ({ ...metric, value: Number(value[1]) }));
  }
  return { api, query };
}

/** A prometheus.yml that scrapes Prometheus itself, every second. */
export const selfScrape = JSON.stringify({
  global: { scrape_interval: '1s', evaluation_interval: '1s' },
  scrape_configs: [{ job_name: 'self', static_configs: [{ targets: ['localhost:9090'] }] }],
});
