import { repeats, type Problem } from '../workload/problems.js';
import type { Datasource } from './props.js';

// Past these, provisioning fails and Grafana does not start.
const maxBytes = { name: 190, url: 255 };
const needsUrl =
  /^(prometheus|loki|tempo|jaeger|zipkin|alertmanager|graphite|influxdb|opentsdb|elasticsearch|mysql|mssql|grafana-postgresql-datasource)$/;
const authority = /^(?:[-\w.~!$&'()*+,;=:%@]*@)?(?:\[[^\]]+\]|[^ #/?@[\\^`{|}:]*)(?::\d*)?$/;

/** Grafana makes no query to a URL that Go cannot parse. Without a scheme, the form is the plugin's own affair. */
function badAddress({ type, url }: Datasource): string | undefined {
  if (!url) return needsUrl.test(type) ? `is empty, and a ${type} datasource needs one` : undefined;
  const [, scheme, host = '', path = ''] = /^([^:]*):\/\/([^/?#]*)([^?]*)/.exec(url) ?? [];
  if (scheme === undefined) return undefined;
  const isSound =
    /^[a-z][-+.a-z\d]*$/i.test(scheme) &&
    authority.test(host) &&
    !/%(?![\da-f]{2})/i.test(host + path) &&
    !/(?![\x80-\x9f])\p{Cc}/u.test(url);
  return isSound ? undefined : 'is not an address that Grafana takes; write it as http://host:port/path';
}

export function datasourceProblems(datasources: readonly Datasource[]): Problem[] {
  const names = datasources.map(({ name }) => name);
  const problems = repeats('grafana.datasources', 'name', names);
  for (const [index, datasource] of datasources.entries()) {
    for (const field of ['name', 'url'] as const) {
      const bytes = Buffer.byteLength(datasource[field]);
      const message =
        bytes > maxBytes[field]
          ? `is ${bytes} bytes, and Grafana takes at most ${maxBytes[field]}; shorten it`
          : field === 'url' && badAddress(datasource);
      if (message) problems.push({ path: `grafana.datasources[${index}].${field}`, message });
    }
  }
  return problems;
}
