// A dashboard as Grafana exports it, and its panels once its inputs are resolved against these datasources.
import { awkward } from '../../constructs/monitoring/render.js';

export const datasources = [
  { name: 'Logs', type: 'loki', url: 'http://loki:3100' },
  { name: 'Main', type: 'prometheus', url: 'http://main:9090' },
  { name: 'Long term', type: 'prometheus', url: 'http://long:9090' },
];
export const exportedDashboard = {
  __inputs: [
    { name: 'DS_PROMETHEUS', type: 'datasource', pluginId: 'prometheus' },
    { name: 'DS_LOKI', type: 'datasource', pluginId: 'loki' },
    { name: 'VAR_JOB', type: 'constant', value: 'a&b' },
  ],
  id: 12,
  title: 'Exported',
  panels: [
    { datasource: '${DS_PROMETHEUS}', targets: [{ expr: 'up{job="${VAR_JOB}",pod="${pod}"}' }] },
    { datasource: { type: 'loki', uid: '${DS_LOKI}' }, description: awkward },
  ],
};
export const resolvedPanels = [
  { datasource: 'Main', targets: [{ expr: 'up{job="a&b",pod="${pod}"}' }] },
  { datasource: { type: 'loki', uid: 'Logs' }, description: awkward },
];
