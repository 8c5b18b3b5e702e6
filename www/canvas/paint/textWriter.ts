import { lastWhere } from '../../ui/math';

/** Boxes are sized without knowing the font, so text may be narrowed this much before it is cut. */
const MIN_SQUEEZE = 0.86;
const MAX_REMEMBERED = 20_000;

/** Writes text that fits its room, and remembers what it has measured. */
export class TextWriter {
  readonly #widths = new Map<string, number>();
  #font = '';

  constructor(private readonly context: CanvasRenderingContext2D) {}

  /** Call this after anything that resets the context's font. */
  forgetFont(): void {
    this.#font = '';
  }

  setFont(font: string): void {
    if (font !== this.#font) this.context.font = font;
    this.#font = font;
  }

  width(text: string): number {
    const key = `${this.#font}\n${text}`;
    if (this.#widths.size > MAX_REMEMBERED) this.#widths.clear();
    const width = this.#widths.get(key) ?? this.context.measureText(text).width;
    this.#widths.set(key, width);
    return width;
  }

  write(text: string, x: number, y: number, room: number, align: CanvasTextAlign): void {
    if (room <= 0) return;
    this.context.textAlign = align;
    this.context.fillText(this.#shortened(text, room / MIN_SQUEEZE), x, y, room);
  }

  #shortened(text: string, room: number): string {
    if (this.width(text) <= room) return text;
    const letters = [...text];
    const cut = (length: number): string => `${letters.slice(0, length).join('')}…`;
    const fitting = lastWhere(letters.length, (length) => this.width(cut(length)) <= room);
    return cut(Math.max(fitting, 0));
  }
}
