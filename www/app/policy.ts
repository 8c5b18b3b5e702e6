/** Tightens the Content-Security-Policy of `index.html`, which allows other sites only so that `?url=` can work. */
export function forbidOtherSites(): void {
  const policy = { httpEquiv: 'Content-Security-Policy', content: "connect-src 'self'" };
  document.head.append(Object.assign(document.createElement('meta'), policy));
}
