// Who relies on whom. The lines and the panel both take their order from here, so they agree.
import type { Link } from "../api";
import { type Bubble, isWithin } from "./layout";

const MAX_FOCUSED = 36;
const MAX_RESTING = 70;

/** All links from one node to another. */
export interface Pair {
  from: Bubble;
  to: Bubble;
  weight: number;
  /** That of the strongest. */
  relation: string;
}

const strongestFirst = (a: Pair, b: Pair): number => b.weight - a.weight || a.to.id.localeCompare(b.to.id) || a.from.id.localeCompare(b.from.id);

function sum(pairs: Pair[]): Pair[] {
  const sums = new Map<string, Pair>();
  for (const pair of pairs.toSorted(strongestFirst)) {
    const key = `${pair.from.id}\n${pair.to.id}`;
    const known = sums.get(key);
    sums.set(key, known ? { ...known, weight: known.weight + pair.weight } : pair);
  }
  return [...sums.values()].sort(strongestFirst);
}

export function pairsOf(bubbles: Bubble[], links: Link[]): Pair[] {
  const placed = links.flatMap((link) => {
    const [from, to] = [bubbles[link.from], bubbles[link.to]];
    return from && to && !isWithin(from, to) && !isWithin(to, from) ? [{ ...link, from, to }] : [];
  });
  return sum(placed);
}

/** What `bubble`, with all that is in it, relies on outside itself. */
export const reliedOn = (pairs: Pair[], bubble: Bubble): Pair[] =>
  sum(pairs.filter(({ from, to }) => isWithin(from, bubble) && !isWithin(to, bubble)).map((pair) => ({ ...pair, from: bubble })));

export const reliersOf = (pairs: Pair[], bubble: Bubble): Pair[] =>
  sum(pairs.filter(({ from, to }) => isWithin(to, bubble) && !isWithin(from, bubble)).map((pair) => ({ ...pair, to: bubble })));

/** The strongest around a closed `focus`, or else each node's first. `left` counts those past the limit. */
export function chooseLines(pairs: Pair[], focus?: Bubble): { lines: Pair[]; left: number } {
  const isClosed = focus?.children.length === 0;
  const sources = new Set<Bubble>();
  // Tests rely on everything, so their lines would hide the source's.
  const isInView = ({ from, relation }: Pair): boolean => (focus ? isWithin(from, focus) : from.role === "source" || (relation === "requests" && from.role !== "test") || relation === "changes with" || relation === "skill");
  const wanted = pairs.filter((pair) => (isClosed ? pair.from === focus || pair.to === focus : isInView(pair) && !sources.has(pair.from) && sources.add(pair.from)));
  const lines = wanted.slice(0, isClosed ? MAX_FOCUSED : MAX_RESTING);
  return { lines, left: wanted.length - lines.length };
}
