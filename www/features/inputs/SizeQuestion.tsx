import { useEffect, useRef } from 'preact/hooks';
import './inputs.css';

/** Asks for numbers in place of the inputs' dynamic dimensions, and leads to the first field that has some. */
export function SizeQuestion() {
  const note = useRef<HTMLParagraphElement>(null);
  useEffect(() => {
    const field = note.current?.parentElement?.querySelector<HTMLInputElement>('input[data-dynamic=true]');
    field?.focus();
    field?.select();
  }, []);
  return (
    <p ref={note} class="size-question" role="status">
      Which size will you run it at? Type a number in place of each name, and press Enter.
    </p>
  );
}
