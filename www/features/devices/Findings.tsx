import { useSignal } from '@preact/signals';
import { useMemo } from 'preact/hooks';
import type { Fit } from '../../lib';
import type { Session } from '../../state/session';
import { IconButton } from '../../ui/Icon';
import { SectionRows } from '../../ui/sections';
import { formatNumber, sentence } from '../../ui/text';
import { VirtualList } from '../../ui/VirtualList';
import { OutcomeTag } from './OutcomeTag';
import { PlaceLabel, showPlace } from './places';
import { type Finding, findingsOf } from './sections';

/** What a device objects to, and how it splits the model. Each row leads to its place on the graph. */
export function Findings({ session, fit }: { session: Session; fit: Fit }) {
  const findings = useMemo(() => findingsOf(fit), [fit]);
  const unfolded = useSignal<readonly string[]>([]);
  /** `child` is -1 for a heading. */
  const chosen = useSignal<{ fit: Fit; section: number; child: number } | null>(null);
  const isOpen = ({ key }: Finding): boolean => unfolded.value.includes(key);
  const rows = useMemo(
    () => new SectionRows(findings.length, (at) => (isOpen(findings[at]) ? findings[at].items.length : 0)),
    [findings, unfolded.value],
  );
  if (findings.length === 0) return <p class="list-empty">It refuses nothing, and no defect is known.</p>;

  const toggle = (index: number): void => {
    const { section, child } = rows.at(index);
    if (child >= 0) return;
    const { key } = findings[section];
    const others = unfolded.value.filter((other) => other !== key);
    unfolded.value = isOpen(findings[section]) ? others : [...others, key];
  };
  const choose = (index: number): void => {
    const { section, child } = rows.at(index);
    chosen.value = { fit, section, child };
    const { place } = findings[section].items[Math.max(child, 0)];
    if (place) showPlace(session, place);
  };
  const at = chosen.value;
  const isListed = at?.fit === fit && (at.child < 0 || isOpen(findings[at.section]));

  return (
    <VirtualList
      label="Findings"
      count={rows.rowCount}
      chosen={isListed ? rows.rowOf(at.section, at.child) : null}
      rowHeight={30}
      onChoose={choose}
      onToggle={toggle}
    >
      {(index) => {
        const { section, child } = rows.at(index);
        const finding = findings[section];
        if (child < 0)
          return <Heading finding={finding} isOpen={isOpen(finding)} onToggle={() => toggle(index)} />;
        const { place, found } = finding.items[child];
        return (
          <div class="finding-item">
            {place && <PlaceLabel session={session} place={place} />}
            {found && <span>Found {found}</span>}
          </div>
        );
      }}
    </VirtualList>
  );
}

function Heading({ finding, isOpen, onToggle }: { finding: Finding; isOpen: boolean; onToggle(): void }) {
  const { outcome, tag, title, text, found, items } = finding;
  return (
    <div class="entry entry-group finding">
      <IconButton icon="next" label={`Places of ${title}`} isExpanded={isOpen} onClick={onToggle} />
      <div class="entry-head">
        <strong title={title}>{title}</strong> <span class="count">{formatNumber(items.length)}</span>
        <span class="spacer" />
        <OutcomeTag outcome={outcome} text={tag} />
      </div>
      {text && (
        <p>
          <span>{sentence(text)}</span> {found && `Found ${found}.`}
        </p>
      )}
    </div>
  );
}
