import { options } from 'preact';

const REORDERING = /[\u202a-\u202e\u2066-\u2069]/g;

/** In a model's name, one of these would reverse the sentence around it. They are spelled out, as by the command. */
export function escapeBidiControls(): void {
  const next = options.vnode;
  options.vnode = (node) => {
    // Text is a node whose props are the string.
    const text: { props: unknown } = node;
    if (typeof text.props === 'string')
      text.props = text.props.replace(REORDERING, (mark) => `\\u{${mark.charCodeAt(0).toString(16)}}`);
    next?.(node);
  };
}
