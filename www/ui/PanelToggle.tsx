import type { Signal } from '@preact/signals';
import { IconButton, type IconName } from './Icon';

interface Props {
  icon: IconName;
  label: string;
  isOpen: Signal<boolean>;
}

export function PanelToggle({ icon, label, isOpen }: Props) {
  const toggle = (): void => {
    isOpen.value = !isOpen.value;
  };
  return <IconButton icon={icon} label={label} isExpanded={isOpen.value} onClick={toggle} />;
}
