import { batch, effect } from '@preact/signals';
import { type Format, withNamed } from '../../lib';
import { isDetailsOpen, isWide } from '../../state/panels';
import type { OpenModel } from '../../state/screen';
import type { Session } from '../../state/session';
import type { PassSettings } from '../../state/stepSearch';
import { FORMAT_NAMES, formatNumber, pluralize } from '../../ui/text';
import { parseInputs, parseKey, parseNumber, parsePasses, wordsOf } from './syntax';

/** Shows what a link describes, and says which parts of it could not be followed. */
export async function restoreView({ session, linkFault }: OpenModel, link: URLSearchParams): Promise<void> {
  const opening = session.notice.value;
  const restorer = new Restorer(session, link);
  if (linkFault)
    restorer.faults.push(`This is the file's first model, and not ${link.get('model')}. ${linkFault}`);
  await restorer.resize();
  await restorer.configure();
  await restorer.go(await restorer.findStep());
  await restorer.select();
  const title = 'This may not be what the link showed';
  const lines = [...restorer.faults, ...(opening ? [opening.title] : [])];
  session.notice.value = restorer.faults.length > 0 ? { tone: 'warning', title, lines } : opening;
}

class Restorer {
  readonly faults: string[] = [];
  readonly #lifted = new Set<string>();

  constructor(
    private readonly session: Session,
    private readonly link: URLSearchParams,
  ) {}

  async resize(): Promise<void> {
    const { assumptions } = this.session;
    for (const text of this.link.getAll('input')) {
      // A name may itself hold a colon or an equals sign, but a shape cannot, so the last one separates them.
      const [, name, shape] = /^(.*)[:=](.*)$/s.exec(text) ?? [];
      const inputs = parseInputs(assumptions.inputs.value, name);
      if (inputs.length === 0)
        this.#ignore('input', text, 'it must be the name of an input, a colon and a shape');
      for (const input of inputs) {
        assumptions.resize(input, shape);
        await this.#caughtUp();
        const refusal = assumptions.lastResize.value?.refusal;
        if (refusal) this.#ignore('input', text, refusal);
      }
    }
  }

  async configure(): Promise<void> {
    const { session, link } = this;
    const changes: Partial<PassSettings> = {};
    const target = this.#oneOf('target', Object.keys(FORMAT_NAMES) as Format[]);
    if (target) changes.target = target;
    const device = session.deviceNamed(
      this.#oneOf(
        'device',
        session.devices.map(({ name }) => name),
      ),
    );
    if (device && target && !device.formats.includes(target)) {
      this.#ignore('device', device.name, `it does not read ${FORMAT_NAMES[target]}`);
    } else if (device) {
      changes.device = device.name;
      if (!device.formats.includes(target ?? session.summary.format)) changes.target = device.formats[0];
    }
    const listed = link.get('passes');
    if (listed) {
      const { passes, unknown } = parsePasses(session.passes, listed);
      for (const name of unknown) this.faults.push(`There is no pass called ${name}`);
      changes.passes = passes;
    }
    for (const name of wordsOf(link.get('insist') ?? '')) {
      const passes = this.#insistingOn(name, changes.passes);
      if (passes) changes.passes = passes;
      else this.faults.push(`There is no pass called ${name}`);
    }
    for (const text of link.getAll('skip')) {
      const key = parseKey(text);
      if (key) changes.skipped = [...new Set(changes.skipped).add(key)];
      else this.#ignore('skip', text, 'it names no step');
    }
    if (Object.keys(changes).length === 0) return;
    session.skips.adopt(changes.skipped ?? []);
    session.change(changes);
    const asked = session.settings.value;
    await this.#caughtUp();
    if (session.settings.value !== asked)
      this.faults.push(
        `Its passes, target and device were not applied. ${session.notice.value?.lines[0] ?? ''}`.trim(),
      );
  }

  /** Finds the link's step by its key. If that step's number has changed, the user is told. */
  async findStep(): Promise<number> {
    const text = this.link.get('step');
    if (!text) return 0;
    if (text.toLowerCase() === 'last') return (await this.#keysUpTo(Infinity)).length;
    const [, digits, rest] = /^([^:]*)(?::(.*))?$/s.exec(text) ?? [];
    const [number, key] = [parseNumber(digits), rest && parseKey(rest)];
    if (number === undefined || (rest && !key)) {
      this.#ignore('step', text, 'it names no step');
      return 0;
    }
    const first = await this.#keysUpTo(number);
    if (key ? first[number - 1] === key : number <= first.length) return number;
    const all = await this.#keysUpTo(Infinity);
    if (key && !all.includes(key) && (await this.#liftGuard(key.split(' ')[0]))) return this.findStep();
    const places = all.flatMap((own, index) => (own === key ? [index + 1] : []));
    const [moved] = places.sort((a, b) => Math.abs(a - number) - Math.abs(b - number));
    const named = `Its step ${formatNumber(number)}${key ? ` (${key.split(' ')[0]})` : ''}`;
    this.faults.push(
      moved
        ? `${named} is now step ${formatNumber(moved)}, so the graph around it may differ`
        : `${named} is not among the ${pluralize(all.length, 'step')} found, so this is the model before any step`,
    );
    return moved ?? 0;
  }

  async go(step: number): Promise<void> {
    const { timeline, display, summary } = this.session;
    const [panes, groups] = [this.#oneOf('panes', ['1', '2', 'pass']), this.#oneOf('groups', ['on', 'off'])];
    const text = this.link.get('subgraph');
    const subgraph = parseNumber(text ?? '') ?? Infinity;
    const exists = subgraph < summary.subgraphs.length;
    if (text && !exists)
      this.#ignore('subgraph', text, `the model has ${pluralize(summary.subgraphs.length, 'subgraph')}`);
    batch(() => {
      if (groups) display.setFolded(groups === 'on');
      if (panes === 'pass' && step > 0) timeline.goToWholePass(step);
      else timeline.goTo(step);
      if (exists) timeline.showSubgraph(subgraph);
      if (panes) timeline.setCompare(panes !== '1');
    });
    await this.#caughtUp();
  }

  async select(): Promise<void> {
    const text = this.link.get('select');
    if (!text) return;
    const { display, queries, drawnSubgraph } = this.session;
    const place = text.replace(/^before:/, '');
    const isBefore = place !== text && display.frame.value?.mode === 'step';
    const id = await queries.ask('namedPlace', [drawnSubgraph.value, place, isBefore]);
    if (id === undefined) {
      this.faults.push(`Its selection, ${place}, does not exist at this step`);
      return;
    }
    display.reveal({
      kind: /^(\d+:)?t/i.test(place) ? 'tensor' : 'node',
      id,
      side: isBefore ? 'before' : 'after',
    });
    if (isWide) isDetailsOpen.value = true;
  }

  #insistingOn(name: string, passes = this.session.settings.value.passes): string[] | undefined {
    const pass = this.session.passes.find((own) => own.name === name);
    return pass && withNamed(this.session.passes, passes, pass);
  }

  /** A link may show a step that a device's rules have come to block since. Says whether that was so. */
  async #liftGuard(pass: string): Promise<boolean> {
    const { session } = this;
    const guarded = session.search.value.blocked.value?.find(
      (blocked) => blocked.pass === pass && ['device', 'insist'].includes(blocked.remedy?.kind ?? ''),
    );
    if (!guarded || this.#lifted.has(pass)) return false;
    this.#lifted.add(pass);
    session.change({ passes: this.#insistingOn(pass) });
    await this.#caughtUp();
    this.faults.push(`The page insists on ${pass} to show the link's step. Otherwise: ${guarded.reason}`);
    return true;
  }

  /** Waits for the keys of `count` steps. It returns fewer if there are no more, or if the user stops the search. */
  async #keysUpTo(count: number): Promise<string[]> {
    const { search } = this.session;
    let dispose = (): void => {};
    await new Promise<void>((resolve) => {
      dispose = effect(() => {
        const { steps, isSettled, isStopped } = search.value;
        if (steps.value.length >= count || isSettled.value || isStopped.value) resolve();
      });
    });
    dispose();
    return search.value.steps.value.map(({ key }) => key);
  }

  /** Waits until everything asked for is drawn, since only then does the `Agenda` answer a query. */
  async #caughtUp(): Promise<void> {
    await this.session.queries.ask('inputs', []);
  }

  #oneOf<Value extends string>(name: string, values: Value[]): Value | undefined {
    const text = this.link.get(name);
    const value = values.find((value) => value === text?.trim().toLowerCase());
    if (text && !value) this.#ignore(name, text, `it must be one of ${values.join(', ')}`);
    return value;
  }

  #ignore(name: string, text: string, cause: string): void {
    this.faults.push(`Ignored ${name}=${text}: ${cause}`);
  }
}
