import { hcl } from "d3-color";

import { type Bubble, holdsFiles } from "./layout";

/** `dash` is the length of a dash and of a gap, in pixels. A gap of 0 is a solid line. */
export const RELATIONS: Record<string, { light: string; dark: string; dash: [number, number]; width: number }> = {
  calls: { light: "#3d5a8a", dark: "#a9c1ee", dash: [1, 0], width: 1 },
  imports: { light: "#11806a", dark: "#5fd4b8", dash: [9, 5], width: 1 },
  inherits: { light: "#b4530a", dark: "#ffb066", dash: [1, 0], width: 1.7 },
  references: { light: "#7a4fc0", dark: "#c5a6ff", dash: [2, 4], width: 1.1 },
  requests: { light: "#c02f6b", dark: "#ff8ab8", dash: [1, 0], width: 1.5 },
  "in tests": { light: "#6b7280", dark: "#9aa3b2", dash: [4, 4], width: 1 },
  "changes with": { light: "#c02f6b", dark: "#ff8ab8", dash: [9, 5], width: 1.1 },
  skill: { light: "#177a33", dark: "#7be08f", dash: [1, 0], width: 1.7 },
};

/** The hue is its folder's. Tests, docs and data are greyer, and what is out of focus fades. */
export function fill(bubble: Bubble, isDark: boolean, isFaded: boolean): string {
  const chroma = (bubble.role === "source" ? 40 : 9) * (isFaded ? 0.3 : 1);
  const step = holdsFiles(bubble.kind) ? 0 : bubble.canOpen ? 4 : 8;
  return hcl(bubble.hue, chroma - (isFaded ? 0 : step / 2), isDark ? (isFaded ? 19 : 47 - step) : isFaded ? 91 : 76 + step).formatHex();
}

export const ring = (bubble: Bubble, isDark: boolean): string => hcl(bubble.hue, bubble.role === "source" ? 45 : 9, isDark ? 72 : 45).formatHex();
export const ink = (isDark: boolean): { text: string; faint: string; paper: string; accent: string; lesson: string } =>
  isDark
    ? { text: "#f2f5fa", faint: "#7d8798", paper: "#0f131a", accent: "#ffffff", lesson: "#ffcf5c" }
    : { text: "#161b26", faint: "#858d9c", paper: "#f8f9fb", accent: "#161b26", lesson: "#f2b01e" };
