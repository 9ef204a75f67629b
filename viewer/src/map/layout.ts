// Packs each node's children inside its circle, in the unit square. Opening or editing a node moves no other.
import { packEnclose, packSiblings } from "d3-hierarchy";

import type { Scene, SceneNode } from "../api";

/** A circle is no smaller than this share of its largest sibling, so that it can hold a label. */
const MIN_SHARE = 0.2;
/** Loose files, docs and tests beside a folder of source need less. */
const MIN_SHARE_OF_OTHERS = 0.12;
/** The shares of its place that an open and a closed node fill. The rest is room for lines. */
const OPEN_FILL = 0.95;
const CLOSED_FILL = 0.66;
const CHILDREN_FILL = 0.92;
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

/** Each node's weight when it was first seen, and the number of that layout. */
const firstSeen = new Map<string, { weight: number; round: number }>();
let round = 0;

/** It comes from the folder's path alone, so that no other folder can change it. */
const hueOf = (id: string): number => ([...id].reduce((hash, letter) => Math.imul(hash ^ (letter.codePointAt(0) ?? 0), 0x01000193), 0x811c9dc5) >>> 0) % 360;

export function layOut({ nodes }: Scene): Bubble[] {
  round++;
  nodes.filter(({ id }) => !firstSeen.has(id)).forEach(({ id, weight }) => firstSeen.set(id, { weight, round }));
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
  const seen = (child: Bubble): { weight: number; round: number } => firstSeen.get(child.id) ?? { weight: child.weight, round };
  const { children } = owner;
  const largest = Math.max(...children.map((child) => seen(child).weight));
  const isMain = ({ kind, role }: Bubble): boolean => holdsFiles(kind) && role === "source";
  const hasMain = children.some(isMain);
  const shareOf = (child: Bubble): number => {
    const share = (seen(child).weight / largest) ** 0.38;
    return hasMain && !isMain(child) ? Math.max(MIN_SHARE_OF_OTHERS, 0.6 * share) : Math.max(MIN_SHARE, share);
  };
  // A new node is packed last, so that the others keep their places.
  const sized = children.map((child) => ({ child, r: shareOf(child) }));
  const circles = packSiblings(sized.sort((a, b) => seen(a.child).round - seen(b.child).round || b.r - a.r || a.child.id.localeCompare(b.child.id)));
  if (circles.length === 0) return;
  const whole = packEnclose(circles);
  const scale = (owner.radius * (circles.length === 1 ? 0.75 : CHILDREN_FILL)) / whole.r;
  for (const { child, x, y, r } of circles) {
    Object.assign(child, { x: owner.x + (x - whole.x) * scale, y: owner.y + (y - whole.y) * scale - owner.radius * 0.02, room: r * scale, depth: owner.depth + 1 });
    child.hue = child.kind === "folder" ? hueOf(child.id) : owner.hue;
  }
}

export const holdsFiles = (kind: string): boolean => kind === "folder" || kind === "files";

/** A path that a person can read, also for a group of loose files. */
export const labelOf = ({ id, kind, name }: SceneNode): string => (kind === "files" ? id.slice(0, id.indexOf("\t")) + name : id);

/** What to open next for a first picture that is neither bare nor crowded. */
export function nextToOpen(scene: Scene, tried: Set<string>): string | undefined {
  const bubbles = layOut(scene);
  const closed = bubbles.filter((bubble) => bubble.canOpen && !bubble.children.length && !tried.has(bubble.id));
  const isWorthIt = (bubble: Bubble): boolean => bubble.role === "source" && bubble.kind !== "files" && (bubble.kind === "folder" ? bubble.room > MIN_OPENED_ROOM : bubbles.length < FEW_NODES);
  return bubbles.length < FIRST_NODES ? closed.filter(isWorthIt).toSorted((a, b) => b.room - a.room)[0]?.id : undefined;
}

export function isWithin(bubble: Bubble | undefined, outer: Bubble): boolean {
  return bubble !== undefined && (bubble === outer || isWithin(bubble.owner, outer));
}
