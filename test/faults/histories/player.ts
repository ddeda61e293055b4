// Plays one seed: it brings about each step's fault, has the user act meanwhile, and judges the outcome.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Exchange, Seen } from '../../support/fault-proxy.js';
import { breachesIn, endOf, type Breach } from './laws.js';
import { undone } from './progress.js';
import { skewMs, type Round } from './round.js';
import { historyOf, type During, type Point, type Step } from './steps.js';
import { userOf } from './user.js';

/** Time for the operator to do wrong. No check depends on it. */
const lingerMs = 300;
const breachesShown = 4;
const linesShown = 14;

export function playerOf(round: Round, seed: number, nodePort: number) {
  const { journal, proxy, replicas, home, away } = round;
  const name = `s${seed}`;
  const history = historyOf(seed);
  const user = userOf(round, name, history, nodePort);
  const { facts } = user;
  const told: { at: number; text: string }[] = [];
  const tell = (text: string) => void told.push({ at: performance.now(), text });
  const breaches = new Map<string, Breach>();
  let stuck = false;

  const ownPath = new RegExp(`/${home}/\\w+/${name}($|[-/])`);
  const isAt = (point: Point) => (seen: Seen) => {
    if (point === 'render') return seen.query.get('shop') === name;
    if (!seen.write || !ownPath.test(seen.path)) return false;
    return point === 'prune' ? seen.method === 'DELETE' : seen.path.includes(`/${point}/`);
  };
  /** A change whose pass comes to this point. */
  const provoke = (point: Point) => user.acts[point === 'jobs' ? 'release' : 'edit']();

  async function insidePass({ point, fate }: Extract<During, { what: 'a pass' }>, act: () => Promise<void>) {
    let held: { exchange: Exchange; seen: Seen } | undefined;
    const rule = proxy.inject(isAt(point), (exchange, seen) => (held = { exchange, seen }), 1);
    await provoke(point);
    // Nothing is pruned while a step waits.
    await round.soon(async () => (point === 'prune' && (await user.help()), held));
    rule.remove();
    if (!held) return act();
    round.count('passes held');
    const { exchange, seen } = held;
    const since = performance.now();
    tell(`  holds ${seen.method} ${seen.path.split('/').slice(-2).join('/')}`);
    if (fate === 'lands late') exchange.reset();
    await act();
    await sleep(lingerMs);
    tell(`  the request ${fate}`);
    if (fate === 'dies with the process') await replicas.kill(user.shard());
    const { code, text } = await exchange.swallow();
    if (fate === 'arrives') exchange.reply(text, code);
    else exchange.reset();
    const givenUp = fate === 'lands late' || replicas.disruptions.some(({ at }) => at > since);
    if (point === 'jobs' && code === 201 && givenUp) facts.lateJobs.add(JSON.parse(text).metadata.uid);
  }

  async function during(fault: During, act: () => Promise<void>) {
    const linger = () => act().then(() => sleep(lingerMs));
    switch (fault.what) {
      case 'nothing':
        return act();
      case 'a pass':
        return insidePass(fault, act);
      case 'a lag': {
        const end = proxy.lag(({ path }) => path.endsWith(`/${fault.plural}`));
        await act();
        await user.acts.edit();
        return sleep(lingerMs).then(end);
      }
      case 'a pause':
        await user.pause(true);
        await linger();
        return user.pause(false);
      case 'failing passes': {
        const rule = proxy.inject(isAt(fault.point), ({ refuse }) => refuse(500));
        await provoke(fault.point);
        await round.soon(() => rule.hits > 0, 1000);
        return linger().then(rule.remove);
      }
      case 'a kill':
        await replicas.kill(user.shard());
        return act();
      case 'a freeze':
        return replicas.freeze(user.shard(), async (expired) => {
          // The sharder moves a dead shard's share with no drain.
          if (user.shard() && (await expired)) await user.move(false);
          await act();
        });
      case 'expired watches': {
        const end = proxy.lag(() => true);
        await act();
        proxy.endWatches(410);
        replicas.disrupted('the watches expire');
        return end();
      }
    }
  }

  async function settle() {
    const minute = Math.floor((Date.now() + skewMs) / 60_000);
    const stored = await user.shops();
    let problems: string[] = [];
    await round
      .eventually('the operator', async () => {
        await user.help();
        problems = stored.flatMap(({ metadata: { namespace, resourceVersion } }) => {
          const shop = journal.get('shops', namespace, name);
          if (!(shop?.metadata.resourceVersion >= +resourceVersion)) return ['the journal is behind'];
          return undone(journal, shop, facts, minute).map(
            (each) => `${namespace === away ? 'the copy: ' : ''}${each}`,
          );
        });
        return problems.length === 0;
      })
      .catch((error) => {
        throw new Error(problems.join('; '), { cause: error });
      });
    tell('it settles');
  }

  async function play({ migrating, during: fault, actions, settles }: Step) {
    if (migrating) {
      tell('release, until its migration runs');
      await user.acts.release();
      await round.soon(() => user.children('jobs', 'migrate').some((job) => !endOf(job)));
    }
    if (fault.what !== 'nothing') tell(`during ${Object.values(fault).join(', ')}:`);
    round.count(`during ${fault.what}`);
    await during(fault, async () => {
      for (const action of actions) {
        tell(`${fault.what === 'nothing' ? '' : '  '}${action}`);
        round.count(action);
        await user.acts[action]();
      }
    });
    await user.finish();
    if (settles) await settle();
  }

  /** A history that cannot go on ends there. */
  async function unlessStuck(work: () => Promise<unknown>) {
    if (stuck) return;
    await work().catch((error: Error) => {
      stuck = true;
      breaches.set(error.message, { law: 5, text: error.message, at: performance.now() });
    });
  }

  journal.on('revision', ({ plural, shop, object, deleted }) => {
    // A control plane that is being restored refuses these, and the next revision brings them again.
    if (!deleted && shop === name) user.react(plural, object).catch(() => undefined);
  });

  return {
    begin: () => unlessStuck(() => user.begin().then(settle)),
    /** Plays these of its steps, and lets the operator finish. */
    play: (from: number, to?: number) =>
      unlessStuck(async () => {
        await user.finish();
        for (const step of history.steps.slice(from, to)) await play(step);
        await settle();
      }),
    mark: user.mark,
    /** Call once the journal has caught up. */
    judge() {
      const unobserved = (from: number, to: number) =>
        [...replicas.disruptions.map(({ at }) => at), ...user.moves].some(
          (at) => at > from && at < to + 1000,
        );
      for (const namespace of [home, away]) {
        for (const breach of breachesIn(journal.of(namespace, name), facts, unobserved)) {
          const text = `${namespace === away ? 'the copy: ' : ''}${breach.text}`;
          if (!breaches.has(text)) breaches.set(text, { ...breach, text });
        }
      }
    },
    /** Each breach, after the last things that happened before it. */
    failures: () =>
      [...breaches.values()].slice(0, breachesShown).map(({ law, text, at }) => {
        const others = replicas.disruptions.map((each) => ({ ...each, text: `(${each.text})` }));
        const before = [...told, ...others].filter((each) => each.at < at).sort((a, b) => a.at - b.at);
        const traits = Object.entries({ ...history.traits, ...history }).filter(
          ([, value]) => value === true,
        );
        return [
          `Seed ${seed} breaks law ${law}: ${text}`,
          `On ${replicas.mode}; ${traits.map(([trait]) => trait).join(', ')}. Repeat it: npm run soak -- --seed ${seed} --count 1`,
          ...before
            .slice(-linesShown)
            .map((each) => `${((each.at - at) / 1000).toFixed(1).padStart(7)} s  ${each.text}`),
        ].join('\n');
      }),
  };
}
