// The rings of open nodes, and labels that never overlap.
import { type Bubble, holdsFiles } from "./layout";
import { ink, ring } from "./palette";

const FONT = "system-ui, sans-serif";
const MIN_LABELLED_RADIUS = 5;
/** The label of smaller tests, docs or data is left out rather than laid over another circle. */
const MIN_CROWDING_RADIUS = 14;
const MAX_LABEL_CHARS = 28;

export interface Shown {
  bubble: Bubble;
  /** In pixels. */
  x: number;
  y: number;
  radius: number;
  isFaded: boolean;
}

type Box = [left: number, top: number, right: number, bottom: number];

function circle(pen: CanvasRenderingContext2D, x: number, y: number, radius: number): void {
  pen.beginPath();
  pen.arc(x, y, radius, 0, 2 * Math.PI);
}

export function drawRings(pen: CanvasRenderingContext2D, shown: Shown[], isDark: boolean): void {
  for (const { bubble, x, y, radius } of shown.filter(({ bubble }) => bubble.children.length && bubble.owner)) {
    circle(pen, x, y, radius);
    pen.fillStyle = `${ring(bubble, isDark)}12`;
    pen.strokeStyle = `${ring(bubble, isDark)}66`;
    // The tints of all the rings around the view would add up to grey.
    if (radius * devicePixelRatio < pen.canvas.height) pen.fill();
    pen.stroke();
  }
}

/** Returns the names that were drawn. */
export function drawLabels(pen: CanvasRenderingContext2D, shown: Shown[], isDark: boolean, selected?: Bubble): string[] {
  const [colors, taken, drawn] = [ink(isDark), [] as Box[], [] as string[]];
  Object.assign(pen, { textAlign: "center", textBaseline: "middle", lineJoin: "round" });
  const urgency = (one: Shown): number => (one.bubble === selected ? Infinity : one.radius * (one.isFaded ? 0.01 : 1));
  for (const { bubble, x, y, radius, isFaded } of shown.toSorted((a, b) => urgency(b) - urgency(a))) {
    const isOpen = bubble.children.length > 0;
    if (!bubble.owner || (radius < (isOpen ? 24 : MIN_LABELLED_RADIUS) && bubble !== selected)) continue;
    if (bubble === selected) {
      circle(pen, x, y, radius + (isOpen ? 0 : 3));
      Object.assign(pen, { strokeStyle: isOpen ? ring(bubble, isDark) : colors.accent, lineWidth: 2 }).stroke();
    }
    const size = isOpen ? 14 : Math.max(11, Math.min(17, radius / 3));
    const name = bubble.name.length > MAX_LABEL_CHARS ? `${bubble.name.slice(0, MAX_LABEL_CHARS)}…` : bubble.name;
    const text = bubble.hidden ? `${name} (+${bubble.hidden} more)` : name;
    pen.font = `${holdsFiles(bubble.kind) || isOpen ? 600 : 400} ${size}px ${FONT}`;
    const half = pen.measureText(text).width / 2 + 2;
    const isInside = !isOpen && half < radius;
    const heights = isOpen ? [y - radius] : isInside ? [y] : [y + radius + size * 0.7, y - radius - size * 0.7, y];
    const boxAt = (middle: number): Box => [x - half, middle - size * 0.6, x + half, middle + size * 0.6];
    const isFree = ([left, top, right, bottom]: Box): boolean => taken.every((box) => right < box[0] || left > box[2] || bottom < box[1] || top > box[3]);
    const free = heights.filter((height) => isFree(boxAt(height)));
    const covers = ([left, top, right, bottom]: Box, other: Shown): boolean =>
      other.bubble !== bubble && !other.bubble.children.length && Math.hypot(Math.max(left - other.x, 0, other.x - right), Math.max(top - other.y, 0, other.y - bottom)) < other.radius;
    const middle = free.find((height) => !shown.some((other) => covers(boxAt(height), other))) ?? (isOpen || bubble === selected || bubble.role === "source" || radius > MIN_CROWDING_RADIUS ? free[0] : undefined);
    if (bubble.lessons) drawBadge(pen, x + radius * 0.72, y - radius * 0.72, bubble.lessons, colors.lesson);
    if (middle === undefined) continue;
    taken.push(boxAt(middle));
    drawn.push(name);
    if (!isInside) Object.assign(pen, { strokeStyle: colors.paper, lineWidth: isOpen ? 7 : 3 }).strokeText(text, x, middle);
    pen.fillStyle = isOpen ? ring(bubble, isDark) : isFaded ? colors.faint : colors.text;
    pen.fillText(text, x, middle);
  }
  return drawn;
}

function drawBadge(pen: CanvasRenderingContext2D, x: number, y: number, count: number, color: string): void {
  pen.save();
  circle(pen, x, y, 9);
  Object.assign(pen, { fillStyle: color }).fill();
  Object.assign(pen, { fillStyle: "#161b26", font: `600 11px ${FONT}` }).fillText(String(count), x, y + 0.5);
  pen.restore();
}
