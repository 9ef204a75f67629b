import type { Bubble } from "./layout";

export const ARROWS: Record<string, [right: number, up: number]> = { ArrowRight: [1, 0], ArrowLeft: [-1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };

/** The first child of an open node, or else the nearest sibling in that direction. */
export function neighbour(from: Bubble, [right, up]: [number, number], goesIn: boolean): Bubble | undefined {
  if (goesIn && from.children.length) return from.children.toSorted((a, b) => b.room - a.room)[0];
  const cost = (other: Bubble): number => {
    const [dx, dy] = [other.x - from.x, other.y - from.y];
    const ahead = dx * right + dy * up;
    return ahead > 0 ? ahead + 2 * Math.abs(dx * up - dy * right) : Infinity;
  };
  return from.owner?.children.filter((other) => cost(other) < Infinity).toSorted((a, b) => cost(a) - cost(b))[0];
}

/** The anchors that must be open for one to be seen. A path can hold a `#`, so each is tried. */
export function ownersOf(id: string): string[] {
  const ends = [...id.matchAll(/\/(?=.)|#|\.|::| > /g)].map((mark) => mark.index + Number(mark[0] === "/"));
  return ends.map((end) => id.slice(0, end));
}
