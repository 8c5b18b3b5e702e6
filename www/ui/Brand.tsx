import logo from './icon.svg';

export function Brand({ onClick }: { onClick(): void }) {
  return (
    <button type="button" class="brand" aria-label="Fuselens" title="Back to the start" onClick={onClick}>
      <img src={logo} alt="" width="22" height="22" />
      <span class="wide-only">Fuselens</span>
    </button>
  );
}
