// From what was read to what is wrong, the first cause first.
import { controllerOf } from '../../src/controller/ownership.js';
import { conditionsOf, readyCondition } from '../../src/controller/status.js';
import { nameOf } from '../../src/kube/kind.js';
import type { PassRecord } from '../../src/runtime/record/types.js';
import { adviceFor, kubectl, symptomOf, type AdviceContext } from './advice.js';
import { blame, inOrder, type Finding } from './blame.js';
import type { OperatorFacts } from './operator.js';
import type { Cause } from './report.js';
import { autoscalerAdvice, warningsIn, withStatusDetail, type Contest } from './status.js';
import type { Branch } from './tree.js';

export interface Evidence {
  readonly root: Branch;
  /** Some of it could not be read. */
  readonly partial: boolean;
  readonly operator?: OperatorFacts;
  /** The operator has not answered the latest spec. */
  readonly unseen: boolean;
  /** Such as `list redis.example.com`. */
  readonly missingRights: readonly string[];
  readonly contest?: Contest;
  readonly passes?: readonly PassRecord[];
  /** The flags that choose the cluster. */
  readonly cluster: readonly string[];
}

export function causesOf(evidence: Evidence): Cause[] {
  const { root, operator, cluster, contest, unseen, partial } = evidence;
  const selector = `app.kubernetes.io/name=${operator?.name},control-plane=controller-manager`;
  const pods = operator?.pod ? [operator.pod.metadata.name] : ['-l', selector, '--tail=100'];
  const operatorLog = operator?.deployment
    ? kubectl(cluster, operator.namespace, 'logs', ...pods)
    : undefined;
  const toCause = ({ at, reason, message, advice }: Finding, top = root): Cause => {
    const object = nameOf(at.live);
    // An edit to what something else controls would be put back.
    const source = controllerOf(top.live) ?? nameOf(top.live);
    const spec = `the spec of ${source.kind} ${source.name}`;
    const stalled = conditionsOf(at.live.status).some(
      ({ type, status }) => type === 'Stalled' && status === 'True',
    );
    const context: AdviceContext = {
      kind: at.kind,
      object,
      spec,
      cluster,
      operatorLog,
      stalled,
      partial,
      pod: at.pod,
      container: at.container,
    };
    return {
      reason,
      object,
      message: withStatusDetail(message, at, top),
      advice:
        advice ??
        (reason === 'OOMKilled' ? autoscalerAdvice(at, top, spec) : undefined) ??
        adviceFor(reason, context),
    };
  };

  const ofOperator = aboutOperator(evidence, toCause, operatorLog);
  // With nobody at work, the resource's own word that all is well may be old.
  const inTree = blame(root, ofOperator.length > 0 || unseen).filter(
    ({ at, rank, reason }) =>
      at !== root ||
      !((unseen && (rank === 'unseen' || rank === 'slow')) || (contest && reason === 'Contested')),
  );
  const found = [...ofOperator, ...inTree];
  const add = (rank: Finding['rank'], reason: string, message: string): void =>
    void found.push({ rank, at: root, reason, message });
  if (contest) {
    const fields =
      contest.fields.length > 0 ? `. Its fields there: ${contest.fields.slice(0, 8).join(', ')}` : '';
    add('refused', 'Contested', contest.message + fields);
  }
  if (unseen && !found.some(({ rank }) => rank === 'paused' || rank === 'operator'))
    add('unseen', 'Unseen', unseenMessage(root));

  const lastOfEach = [...new Map(evidence.passes?.map((pass) => [pass.controller, pass])).values()];
  // A pass that cannot write the status has no other way to be heard.
  for (const { result } of lastOfEach)
    if (unseen && result.state === 'failed')
      add('refused', symptomOf(result) ?? result.reason, `its last pass failed: ${result.message}`);
  for (const { object, fields } of lastOfEach.flatMap(({ selfTriggering = [] }) => selfTriggering))
    add(
      'stated',
      'SelfTriggering',
      `it keeps triggering itself, by ${fields.join(', ')} of ${object.kind} ${object.name}`,
    );
  for (const warning of warningsIn(root)) add('slow', 'Warning', warning);
  return inOrder(found).map((finding) => toCause(finding));
}

function unseenMessage({ live: { metadata, status } }: Branch): string {
  const seen = status?.observedGeneration ?? readyCondition(status)?.observedGeneration ?? -1;
  return seen < 0
    ? 'no operator has answered it yet'
    : `its controller has not seen the latest spec: that is generation ${metadata.generation}, and the status is of ${seen}`;
}

function aboutOperator(
  evidence: Evidence,
  toCause: (finding: Finding, top: Branch) => Cause,
  log: string | undefined,
): Finding[] {
  const { root, operator, missingRights, cluster } = evidence;
  if (!operator) return [];
  const { name, namespace, status, tree, ignores } = operator;
  const finding = (reason: string, message: string, advice?: string): Finding[] => [
    { rank: 'operator', at: root, reason, message, advice },
  ];
  if (ignores?.reason === 'NotWatched')
    return finding(
      ignores.reason,
      `the operator ${name} leaves it alone: ${ignores.message}`,
      "Move or label the resource, or widen the operator's watchNamespaces, watchNamespaceSelector or --selector",
    );
  // Without them it may never take its Lease, and so seem to be down.
  if (missingRights.length > 0)
    return finding('Forbidden', `the operator ${name} may not ${missingRights.join(', or ')}`);
  if (status.state === 'down') {
    const [inner] = tree
      ? inOrder(blame(tree, true)).filter(({ rank }) => rank !== 'slow' && rank !== 'unseen')
      : [];
    const cause = tree && inner && toCause(inner, tree);
    const idle = tree && operator.deployment?.spec?.replicas === 0;
    const detail =
      cause && !idle ? `${cause.object.kind} ${cause.object.name}: ${cause.message}` : status.message;
    const advice = idle
      ? `Start it: ${kubectl(cluster, namespace, 'scale', `deployment/${tree.live.metadata.name}`, '--replicas=1')}`
      : (cause?.advice ?? (log ? `Unless it is only starting, read its log: ${log}` : 'Deploy it again'));
    return finding('OperatorDown', `the operator ${name} in ${namespace} is down: ${detail}`, advice);
  }
  if (ignores)
    return finding(
      ignores.reason,
      ignores.message,
      'Check that the sharder runs, and that its ControllerRing lists this kind',
    );
  return [];
}
