import { Icon, IconButton } from './Icon';
import { sentence } from './text';

export interface Notice {
  tone: 'info' | 'warning' | 'error';
  title: string;
  lines: readonly string[];
  /** Shown as it is, above the lines. */
  code?: string;
  /** A button below the lines. */
  action?: { label: string; run(): void };
}

export function Callout({
  tone,
  title,
  code,
  lines,
  action,
  onDismiss,
}: Notice & { onDismiss?: () => void }) {
  return (
    <div class={`callout callout-${tone}`} role={tone === 'error' ? 'alert' : 'status'}>
      <Icon name={tone} />
      <div class="callout-text">
        <strong>{title}</strong>
        {code && <code>{code}</code>}
        {lines.map((line) => (
          <p key={line}> {sentence(line)}</p>
        ))}
        {action && (
          <button type="button" class="button callout-action" data-once onClick={action.run}>
            {action.label}
          </button>
        )}
      </div>
      {onDismiss && <IconButton icon="close" label="Dismiss" onClick={onDismiss} />}
    </div>
  );
}
