// Measuring and wrapping labels, in the font that the relay draws with.

export const FONT = '"Inter Diagram", "DejaVu Sans", sans-serif';

/** The height of a line, in font sizes. */
export const LEADING = 1.3;

export interface Wrapped {
  lines: string[];
  width: number;
  height: number;
}

const ruler = new OffscreenCanvas(1, 1).getContext('2d')!;
const advances = new Map<string, number>();

function advance(character: string): number {
  if (!advances.has(character)) {
    ruler.font = `1000px ${FONT}`;
    advances.set(character, ruler.measureText(character).width / 1000);
  }
  return advances.get(character)!;
}

const widthOf = (text: string): number => Array.from(text).reduce((sum, character) => sum + advance(character), 0);

/** After spaces, hyphens and slashes, and around ideographs. */
const BREAK = /(?<=\s)(?=\S)|(?<=\S[-/–—])(?=\p{L})|(?<=[\p{Ideo}\p{sc=Hira}\p{sc=Kana}、。，])(?=[\p{L}\p{N}])|(?<=[\p{L}\p{N}])(?=\p{Ideo})/u;

/** A word that is wider than `most` is not broken. */
export function wrap(text: string, fontSize: number, most: number): Wrapped {
  const lines = text.replace(/\r?\n$/, '').split(/\r?\n/).flatMap((paragraph) => {
    const wrapped = [''];
    for (const word of paragraph.split(BREAK)) {
      const line = wrapped.pop()!;
      wrapped.push(...(line && widthOf(line + word.trimEnd()) * fontSize > most + 0.01 ? [line, word] : [line + word]));
    }
    return wrapped.map((line) => line.trimEnd());
  });
  return { lines, width: Math.max(...lines.map(widthOf)) * fontSize, height: lines.length * fontSize * LEADING };
}

/** Wraps a label that has no box: at the `usual` width, or wider if that would make it tall. */
export function wrapFreely(text: string, fontSize: number, usual: number): Wrapped {
  return wrap(text, fontSize, Math.max(usual, Math.sqrt(widthOf(text) * fontSize ** 2 * LEADING * 2.5)));
}
