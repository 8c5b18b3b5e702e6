/** The core's short name for a tensor or an operator. It is cut at its start, since names differ at their ends. */
export function Name({ of }: { of: { display_name: string; name?: string } }) {
  return (
    <span class="name" title={of.name}>
      <bdi>{of.display_name}</bdi>{' '}
    </span>
  );
}
