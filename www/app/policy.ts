/** The policy in `index.html` must let a `?url=` come from anywhere. Without one, no other site is in reach. */
export function forbidOtherSites(): void {
  const policy = { httpEquiv: 'Content-Security-Policy', content: "connect-src 'self'" };
  document.head.append(Object.assign(document.createElement('meta'), policy));
}
