// Draws bubbles and links with sigma, and turns the mouse into choices.
import { MultiDirectedGraph } from "graphology";
import Sigma from "sigma";

import { type Bubble, isWithin, labelOf } from "./layout";
import { type Shown, drawLabels, drawRings } from "./lettering";
import { type LineAttributes, Lines } from "./lines";
import { RELATIONS, fill } from "./palette";
import { type Pair, chooseLines } from "./reliance";

const MOVE_MS = matchMedia("(prefers-reduced-motion: reduce)").matches ? 1 : 350;

export interface Picture {
  bubbles: Bubble[];
  pairs: Pair[];
  selected?: Bubble;
  isDark: boolean;
}

export class Stage {
  private readonly graph = new MultiDirectedGraph();
  private readonly sigma: Sigma;
  private readonly pens: CanvasRenderingContext2D[];
  private picture: Picture = { bubbles: [], pairs: [], isDark: false };
  private hovered?: Bubble;
  private faded = new Set<Bubble>();

  constructor(private readonly element: HTMLElement, onSelect: (bubble?: Bubble) => void, onToggle: (bubble: Bubble) => void) {
    this.sigma = new Sigma(this.graph, element, {
      itemSizesReference: "positions",
      zoomToSizeRatioFunction: (ratio) => ratio,
      renderLabels: false,
      defaultDrawNodeHover: () => undefined,
      defaultEdgeType: "lines",
      edgeProgramClasses: { lines: Lines },
      enableCameraRotation: false,
      allowInvalidContainer: true,
      minCameraRatio: 1e-4,
      maxCameraRatio: 2,
      stagePadding: 16,
    });
    this.sigma.setCustomBBox({ x: [0, 1], y: [0, 1] });
    const layers = [this.sigma.createCanvas("rings", { beforeLayer: "edges" }), this.sigma.createCanvas("names", { beforeLayer: "mouse" })];
    this.pens = layers.flatMap((canvas) => canvas.getContext("2d") ?? []);
    this.sigma.on("afterRender", () => this.letter());
    const mouse = this.sigma.getMouseCaptor();
    let clicked: Bubble | undefined;
    mouse.on("click", (event) => {
      if (event.original.detail < 2) onSelect((clicked = this.at(event)));
    });
    // The system times a double click better than sigma does.
    mouse.on("doubleClick", (event) => event.preventSigmaDefault());
    element.addEventListener("dblclick", () => clicked && onToggle(clicked));
    mouse.on("mousemove", (event) => this.hover(this.at(event)));
    mouse.on("mouseleave", () => this.hover(undefined));
    new ResizeObserver(() => element.offsetWidth && this.sigma.resize().refresh()).observe(element);
  }

  show(picture: Picture): void {
    if (picture.bubbles !== this.picture.bubbles) this.hovered = undefined;
    this.picture = picture;
    this.rebuild();
  }

  /** A closed node is shown among its siblings. */
  frame(bubble?: Bubble): void {
    const whole = bubble?.children.length ? bubble : bubble?.owner;
    const radius = Math.min(whole?.radius ?? 0.5, (bubble?.room ?? 1) * 12);
    const { x, y } = (radius === whole?.radius ? whole : bubble) ?? { x: 0.5, y: 0.5 };
    void this.sigma.getCamera().animate({ x, y, ratio: radius * (whole?.owner ? 2.15 : 1.9) }, { duration: MOVE_MS });
  }

  keepInView(bubble: Bubble): void {
    const [{ x, y }, { width, height }] = [this.sigma.graphToViewport(bubble), this.sigma.getDimensions()];
    if (x < 0 || y < 0 || x > width || y > height) void this.sigma.getCamera().animate({ x: bubble.x, y: bubble.y }, { duration: MOVE_MS });
  }

  /** `right` and `up` are shares of the view. */
  move(zoom: number, right = 0, up = 0): void {
    const camera = this.sigma.getCamera();
    void camera.animate({ ratio: camera.ratio / zoom, x: camera.x + right * camera.ratio, y: camera.y + up * camera.ratio }, { duration: MOVE_MS / 2 });
  }

  private at(pixel: { x: number; y: number }): Bubble | undefined {
    const { x, y } = this.sigma.viewportToGraph(pixel);
    return this.picture.bubbles.findLast((bubble) => bubble.owner && Math.hypot(bubble.x - x, bubble.y - y) <= bubble.radius);
  }

  private hover(bubble?: Bubble): void {
    const closed = bubble?.children.length ? undefined : bubble;
    if (closed === this.hovered) return;
    this.hovered = closed;
    this.element.title = closed ? labelOf(closed) : "";
    this.element.style.cursor = closed ? "pointer" : "";
    this.rebuild();
  }

  private rebuild(): void {
    const { bubbles, pairs, selected, isDark } = this.picture;
    const focus = this.hovered ?? selected;
    const chosen = chooseLines(pairs, focus).lines;
    const isClosed = focus !== undefined && !focus.children.length;
    const linked = new Set(chosen.flatMap(({ from, to }) => [from, to]));
    this.faded = new Set(bubbles.filter((bubble) => focus && !isWithin(bubble, focus) && !linked.has(bubble)));
    this.graph.clear();
    for (const bubble of bubbles) {
      const size = bubble.children.length ? 1e-12 : bubble.radius;
      this.graph.addNode(bubble.id, { x: bubble.x, y: bubble.y, size, color: fill(bubble, isDark, this.faded.has(bubble)) });
    }
    const strongest = Math.max(2, ...chosen.map((link) => link.weight));
    for (const { from: source, to: target, relation, weight } of chosen) {
      const style = RELATIONS[relation];
      if (!style) continue;
      const color = (isDark ? style.dark : style.light) + (isClosed ? "e0" : "90");
      const line: LineAttributes = { color, width: style.width * (1 + 1.6 * Math.sqrt(weight / strongest)), dash: style.dash, radii: [source.radius, target.radius] };
      this.graph.addEdge(source.id, target.id, line);
    }
  }

  private letter(): void {
    const [{ width, height }, { bubbles, selected, isDark }, [rings, names]] = [this.sigma.getDimensions(), this.picture, this.pens];
    if (!rings || !names) return;
    for (const pen of this.pens) {
      Object.assign(pen.canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
      Object.assign(pen.canvas.style, { width: `${width}px`, height: `${height}px` });
      pen.scale(devicePixelRatio, devicePixelRatio);
    }
    const scale = this.sigma.getGraphToViewportRatio();
    const all = bubbles.map((bubble): Shown => ({ bubble, ...this.sigma.graphToViewport(bubble), radius: bubble.radius * scale, isFaded: this.faded.has(bubble) }));
    const shown = all.filter(({ x, y, radius }) => x + radius > 0 && y + radius > 0 && x - radius < width && y - radius < height);
    drawRings(rings, shown, isDark);
    this.element.setAttribute("aria-description", drawLabels(names, shown, isDark, selected).join(", "));
  }
}
