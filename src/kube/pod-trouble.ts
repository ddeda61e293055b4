import type { ContainerStatus, Pod } from 'kubernetes-types/core/v1.js';
import type { Frozen } from '../util/frozen.js';
import type { Diagnosis } from './rollout.js';

type Status = Frozen<Pod['status']>;

/** Why a Pod is not ready. `output` is what a crashed container left as its termination message, and may be secret. */
export interface Trouble extends Diagnosis {
  readonly crashed?: boolean;
  readonly output?: string;
  /** Of the run that left `output`. */
  readonly startedAt?: string;
}

// A container that ran for longer than this before it ended is in no loop.
const longRunMs = 5 * 60_000;

function containersOf(status: Status): Frozen<ContainerStatus>[] {
  const { initContainerStatuses: first = [], containerStatuses: main = [] } = status ?? {};
  // Sidecars are killed once a container that started after them has failed the Pod.
  return status?.phase === 'Failed' ? [...main, ...[...first].reverse()] : [...first, ...main];
}

/**
 * The cause, in words that stay the same while the kubelet goes round its loop of waiting, running and ending.
 * `recentlyCrashed` also counts the last crash of a container that is ready again.
 */
export function troubleOf(status: Status, recentlyCrashed = false, now = Date.now()): Trouble | undefined {
  if (status?.phase === 'Succeeded') return undefined;
  // The kubelet has ended it, as by an eviction. How its containers ended only follows from that.
  if (status?.phase === 'Failed' && status.reason)
    return { state: 'stuck', message: status.message || status.reason, crashed: true };
  for (const container of containersOf(status)) {
    const { name, image, ready, state, lastState } = container;
    if (hasRecovered(container, now)) continue;
    if ((ready && !recentlyCrashed) || (state?.terminated?.exitCode === 0 && !lastState?.terminated))
      continue;
    const { reason = '', message } = state?.waiting ?? {};
    const stuck = (what: string, more?: Partial<Trouble>): Trouble => ({
      state: 'stuck',
      message: `container ${name} ${what}`,
      container: name,
      ...more,
    });
    if (/^(ErrImagePull|ImagePullBackOff)$/.test(reason))
      return stuck(`is in ImagePullBackOff: ${image} cannot be pulled`, { symptom: 'ImagePullFailed' });
    // Its message quotes what the hook has printed.
    if (reason === 'PostStartHookError')
      return stuck(`is in ${reason}`, { output: message?.replaceAll('\n', ' ') });
    if (/Err|Invalid/.test(reason) && reason !== 'RunContainerError')
      return stuck(`is in ${reason}${message ? `: ${message}` : ''}`);
    const end = state?.terminated ?? lastState?.terminated;
    // An init container that has succeeded at last is done with.
    if (state?.terminated?.exitCode === 0 && ready) continue;
    if (end) {
      const crash = { crashed: true, startedAt: end.startedAt };
      return end.reason === 'OOMKilled'
        ? stuck('was OOMKilled', { ...crash, symptom: 'OOMKilled' })
        : stuck(`exited with code ${end.exitCode}`, { ...crash, symptom: 'Crashing', output: end.message });
    }
    if (/BackOff|Err/.test(reason)) return stuck(`is in ${reason}`);
  }
  if (status?.phase === 'Failed')
    return { state: 'stuck', message: status.message || 'it has failed', crashed: true };
  const unscheduled = status?.conditions?.find(
    ({ type, status }) => type === 'PodScheduled' && status === 'False',
  );
  // What follows is the scheduler's account of preemption, which adds nothing and keeps changing.
  const message = (unscheduled?.message ?? unscheduled?.reason)?.replace(
    /[.,]? +(no new claims|preemption:).*/s,
    '',
  );
  return message ? { state: 'progressing', message, symptom: 'Unschedulable' } : undefined;
}

export function isPodReady(status: Status): boolean {
  return !!status?.conditions?.some((each) => each.type === 'Ready' && each.status === 'True');
}

/**
 * Until when a restarted container may only seem well: one with no readiness probe is ready each time that it runs.
 * It has to outlast its last run by some way.
 */
export function recentlyCrashedUntil(status: Status): number {
  return Math.max(0, ...containersOf(status).map(provenAt));
}

function provenAt({ state, lastState }: Frozen<ContainerStatus>): number {
  const { startedAt = '', finishedAt = '' } = lastState?.terminated ?? {};
  const ranMs = Date.parse(finishedAt) - Date.parse(startedAt);
  return ranMs < longRunMs ? Date.parse(state?.running?.startedAt ?? '') + 2 * ranMs + 10_000 || 0 : 0;
}

/** `lastState` stays for the Pod's whole life, and may be of a reboot weeks ago. */
function hasRecovered(container: Frozen<ContainerStatus>, now: number): boolean {
  const runsMs = now - Date.parse(container.state?.running?.startedAt ?? '');
  return (container.ready || runsMs > longRunMs) && provenAt(container) <= now;
}
