import { options } from 'preact';

const REORDERING = /[\u202a-\u202e\u2066-\u2069]/g;

/**
 * Shows bidirectional control characters as escapes, as the command does. In a name, one would reverse the
 * text around it.
 */
export function escapeBidiControls(): void {
  const next = options.vnode;
  options.vnode = (node) => {
    // In Preact, a text node's props are its string.
    const text: { props: unknown } = node;
    if (typeof text.props === 'string')
      text.props = text.props.replace(REORDERING, (mark) => `\\u{${mark.charCodeAt(0).toString(16)}}`);
    next?.(node);
  };
}
