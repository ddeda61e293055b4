import type { Cluster } from './cluster.js';

/** The API of the Prometheus behind a Service. */
export function prometheusAt(cluster: Cluster, service: string, namespace = cluster.namespace) {
  const api = async (path: string) =>
    JSON.parse(await cluster.get(`${service}:9090`, `/api/v1/${path}`, namespace)).data;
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
