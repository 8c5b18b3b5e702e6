/** The last scopes of a tensor's name, which tell it from its neighbours. Converters join fused names with `;`. */
export function endOf(name: string): string {
  const scopes = (name.split(';').find(Boolean) ?? '').split('/');
  return (scopes.length > 2 ? '…/' : '') + scopes.slice(-2).join('/');
}
