// From what the author's code gives as status to what is to be stored.
import { parsed } from '../../controller/cause.js';
import type { Controller, Log } from '../../controller/define.js';
import { TerminalError } from '../../controller/outcome.js';
import { statedAnnotation } from '../../controller/records.js';
import {
  joined,
  soundStated,
  statedAfter,
  type Resource,
  type Stated,
  type Statement,
  type Status,
} from '../../controller/status.js';
import { isCustomKind } from '../../kind/define.js';
import { admitStatus } from '../../kind/validate/admit.js';
import { editable } from '../../util/frozen.js';
import type { OwnResource } from './own-resource.js';
import type { Services } from './services.js';
import { storedFields } from './stored-status.js';

/** What each controller has been warned of, as a warning for each pass would drown the log. */
const warned = new WeakMap<Controller, Set<string>>();

export class AuthorStatus {
  /** What `writeStatus` has written in this pass. */
  interim?: Status;

  constructor(
    private readonly props: { readonly services: Services; readonly self: OwnResource; readonly log: Log },
  ) {}

  /**
   * If the pass ended ready, what it `returned` replaces the stored status. Otherwise it is merged over that. A pass
   * that returns no status leaves the fields alone.
   */
  statement(returned: Status | undefined, endedReady: boolean): Statement {
    const { kind, live, peers } = this.props.self;
    const said = returned && joined(this.interim, returned);
    const whole = { conditions: endedReady, fields: endedReady && !!returned };
    const stated = this.statedAfter(live, said ?? this.interim, whole);
    if (!said) return { stated };
    const own = this.statedIn(live)?.fields ?? [];
    const kept = Object.entries(storedFields(kind, live)).filter(
      ([name]) => !whole.fields || (peers.sharesStatus && !own.includes(name)),
    );
    return { given: this.checked({ ...Object.fromEntries(kept), ...said }), stated };
  }

  statedIn({ metadata, status }: Resource): Stated | undefined {
    const { kind, peers } = this.props.self;
    return soundStated(
      isCustomKind(kind)
        ? status?.opkit?.stated
        : parsed(metadata.annotations?.[statedAnnotation(peers.scope)]),
    );
  }

  statedAfter(
    live: Resource,
    said: Status | undefined,
    whole: Parameters<typeof statedAfter>[3],
  ): Stated | undefined {
    const { conditions, fields } = statedAfter(this.statedIn(live), live.status, said, whole);
    return soundStated({ conditions, fields: this.props.self.peers.sharesStatus ? fields : undefined });
  }

  /** The author's status as it can be stored. It throws if the schema refuses it. */
  checked(given: Status): Status | undefined {
    const { kind, name, definition } = this.props.services.controller;
    if (definition.secondary)
      throw new TerminalError(
        'StatusNotWritten',
        `It gave a status, but has "writesStatus: false"; use editStatus through "uses", or an annotation`,
      );
    if (!definition.writesStatus)
      return void this.warnOnce(
        `Controller ${name} gave a status, which is dropped: ${kind.kind} is not its own kind; set "writesStatus" to write it`,
      );
    const { conditions, childKinds, opkit, ...fields } = editable(given);
    if (!isCustomKind(kind)) return { ...fields, conditions };
    const { value, issues } = admitStatus(kind, fields);
    if (issues.length === 0) return { ...value, conditions };
    throw new Error(
      `The controller gave a status that its schema refuses: ${issues.map(({ message }) => message).join('. ')}`,
    );
  }

  warnOnce(message: string): void {
    const { controller } = this.props.services;
    const said = warned.get(controller) ?? new Set<string>();
    warned.set(controller, said);
    if (said.size < 100 && said.size < said.add(message).size) this.props.log.warn(message);
  }
}
