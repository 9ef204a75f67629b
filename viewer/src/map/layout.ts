// Packs each node's children inside its circle, in the unit square. Opening a node moves no other.
import { packEnclose, packSiblings } from "d3-hierarchy";

import type { Link, Scene, SceneNode } from "../api";

/** A circle is no smaller than this share of its largest sibling, so that it can hold a label. */
const MIN_SHARE = 0.2;
/** Loose files, docs and tests beside a folder of source need less. */
const MIN_SHARE_OF_OTHERS = 0.12;
/** The shares of its place that an open and a closed node fill. The rest is room for lines. */
const OPEN_FILL = 0.95;
const CLOSED_FILL = 0.66;
const CHILDREN_FILL = 0.92;
const GOLDEN_ANGLE = 137.5;
const FIRST_NODES = 60;
const FEW_NODES = 10;
const MIN_OPENED_ROOM = 0.16;

export interface Bubble extends SceneNode {
  x: number;
  y: number;
  /** Of its place, and as it is drawn. */
  room: number;
  radius: number;
  hue: number;
  depth: number;
  owner?: Bubble;
  children: Bubble[];
}

export function layOut({ nodes }: Scene): Bubble[] {
  const bubbles: Bubble[] = nodes.map((node) => ({ ...node, x: 0.5, y: 0.5, room: 0.5, radius: 0.5, hue: 130, depth: 0, children: [] }));
  for (const bubble of bubbles) {
    bubble.owner = bubbles[bubble.parent ?? -1];
    bubble.owner?.children.push(bubble);
  }
  for (const bubble of bubbles) {
    bubble.radius = bubble.room * (bubble.children.length ? OPEN_FILL : CLOSED_FILL);
    placeChildren(bubble);
  }
  return bubbles;
}

function placeChildren(owner: Bubble): void {
  const children = owner.children.toSorted((a, b) => b.weight - a.weight);
  const largest = children[0]?.weight ?? 1;
  const isMain = ({ kind, role }: Bubble): boolean => kind === "folder" && role === "source";
  const hasMain = !owner.owner && children.some(isMain);
  const shareOf = (child: Bubble): number => {
    const share = (child.weight / largest) ** 0.38;
    return hasMain && !isMain(child) ? Math.max(MIN_SHARE_OF_OTHERS, 0.6 * share) : Math.max(MIN_SHARE, share);
  };
  const circles = packSiblings(children.map((child) => ({ child, r: shareOf(child) })).sort((a, b) => b.r - a.r));
  if (circles.length === 0) return;
  const whole = packEnclose(circles);
  const scale = (owner.radius * (circles.length === 1 ? 0.75 : CHILDREN_FILL)) / whole.r;
  // By name, so that an edit changes no colour.
  const folders = children.filter((child) => child.kind === "folder").map((child) => child.id).sort();
  for (const { child, x, y, r } of circles) {
    Object.assign(child, { x: owner.x + (x - whole.x) * scale, y: owner.y + (y - whole.y) * scale - owner.radius * 0.02, room: r * scale, depth: owner.depth + 1 });
    child.hue = (owner.hue + GOLDEN_ANGLE * (folders.indexOf(child.id) + 1)) % 360;
  }
}

/** What to open next for a first picture that is neither bare nor crowded. */
export function nextToOpen(scene: Scene, tried: Set<string>): string | undefined {
  const bubbles = layOut(scene);
  const closed = bubbles.filter((bubble) => bubble.canOpen && !bubble.children.length && !tried.has(bubble.id));
  const isWorthIt = (bubble: Bubble): boolean => bubble.role === "source" && (bubble.kind === "folder" ? bubble.room > MIN_OPENED_ROOM : bubbles.length < FEW_NODES);
  return bubbles.length < FIRST_NODES ? closed.filter(isWorthIt).toSorted((a, b) => b.room - a.room)[0]?.id : undefined;
}

export function isWithin(bubble: Bubble | undefined, outer: Bubble): boolean {
  return bubble !== undefined && (bubble === outer || isWithin(bubble.owner, outer));
}

const MAX_FOCUSED_LINKS = 36;
const MAX_RESTING_LINKS = 70;

/** One line for a pair, and only the strongest: around `focus`, or else one from each node. */
export function chooseLinks(bubbles: Bubble[], links: Link[], focus?: Bubble): Link[] {
  const [chosen, pairs, sources] = [[] as Link[], new Set<string>(), new Set<number>()];
  const isClosed = focus !== undefined && focus.children.length === 0;
  // Inheritance is rare beside calls, and says more.
  const strength = (link: Link): number => link.weight * (link.relation === "inherits" ? 3 : 1);
  for (const link of links.toSorted((a, b) => strength(b) - strength(a))) {
    const [from, to] = [bubbles[link.from], bubbles[link.to]];
    if (!from || !to || isWithin(from, to) || isWithin(to, from)) continue;
    const pair = isClosed ? `${link.from} ${link.to}` : [link.from, link.to].sort().join();
    const isWanted = isClosed ? from === focus || to === focus : !sources.has(link.from) && (!focus || (isWithin(from, focus) && isWithin(to, focus)));
    if (isWanted && !pairs.has(pair) && chosen.length < (isClosed ? MAX_FOCUSED_LINKS : MAX_RESTING_LINKS)) {
      pairs.add(pair);
      sources.add(link.from);
      chosen.push(link);
    }
  }
  return chosen;
}
