// Tells a browser that is too old why the page cannot start. The build puts this inside `index.html`, where it runs
// before any module. It only removes the types, so use no syntax that Internet Explorer 11 cannot read.

// biome-ignore-all lint/style/useTemplate: old browsers cannot read templates.
// biome-ignore-all lint/complexity/useOptionalChain: nor can they read `?.`.

/** The build fills this in. */
declare const OLDEST_BROWSERS: string;

/** The features that came last to each browser. One that has them has all else that the page needs. */
function missingFeatures(): string[] {
  // A module with one function, whose type is () -> v128, and which splats a zero.
  const simd = [0, 97, 115, 109, 1, 0, 0, 0, 1, 5, 1, 96, 0, 1, 123, 3, 2, 1, 0];
  simd.push(10, 8, 1, 6, 0, 65, 0, 253, 15, 11);
  const missing = [];
  if (!window.WebAssembly) missing.push('WebAssembly');
  else if (!WebAssembly.validate(new Uint8Array(simd))) missing.push('WebAssembly SIMD');
  if (!window.Worker) missing.push('workers');
  if (!window.Map || !Map.groupBy) missing.push('Map.groupBy');
  if (!window.AbortSignal || !AbortSignal.any) missing.push('AbortSignal.any');
  if (!window.URL || !URL.canParse) missing.push('URL.canParse');
  if (!document.body.showPopover) missing.push('popovers');
  return missing;
}

function addElement(parent: Element, tag: string, text: string): Element {
  const element = parent.appendChild(document.createElement(tag));
  element.textContent = text;
  return element;
}

function refuse(missing: string[]): void {
  const notice = addElement(addElement(document.body, 'main', ''), 'div', '');
  notice.setAttribute('role', 'alert');
  notice.className = 'cannot-start';
  addElement(notice, 'h1', 'Fuselens cannot run in this browser');
  addElement(notice, 'p', 'It needs ' + OLDEST_BROWSERS + ', or a later version.');
  addElement(notice, 'p', 'This browser lacks ' + missing.join(', ') + '.');
  if (!window.WebAssembly)
    addElement(notice, 'p', "A security setting, such as Safari's Lockdown Mode, can turn WebAssembly off.");
  document.documentElement.setAttribute('data-state', 'failed');
}

const missing = missingFeatures();
if (missing.length > 0) refuse(missing);
