// The page is in a browser, or in an editor's panel. Only this file knows which.
import { type Address, type Answer, type FromPanel, type Line, type Op, type Operations, type ToPanel, post } from "./api";

declare const acquireVsCodeApi: (() => { postMessage(message: FromPanel): void }) | undefined;

const editor = typeof acquireVsCodeApi === "undefined" ? undefined : acquireVsCodeApi();
export const isInEditor = editor !== undefined;
const waiting = new Map<number, (reply: { answer?: Answer<Op>; error?: string }) => void>();
let lastId = 0;

/** A browser opens six connections to a server. The rest are kept for asking whether it is alive. */
const MAX_IN_FLIGHT = 4;
const queue: (() => void)[] = [];
let inFlight = 0;

/**
 * Takes the token out of the address, so that no screenshot or shared link has it. Only this origin,
 * port and all, can read where it is kept; a cookie would go to every port.
 */
export function takeToken(): void {
  const given = new URLSearchParams(location.hash.slice(1)).get("token");
  if (!given || location.hash.startsWith("#/")) return;
  localStorage.setItem("token", given);
  history.replaceState(null, "", location.pathname);
}

export function askAtOnce<O extends Op>(op: O, args: Operations[O][0]): Promise<Answer<O>> {
  if (!editor) return post("api", localStorage.getItem("token") ?? "", op, args);
  return new Promise((resolve, reject) => {
    waiting.set(++lastId, ({ answer, error }) => (answer ? resolve(answer as Answer<O>) : reject(new Error(error))));
    editor.postMessage({ id: lastId, op, args });
  });
}

/** A question that nobody waits for by its turn is not sent. */
export async function ask<O extends Op>(op: O, args: Operations[O][0], isWanted = () => true): Promise<Answer<O>> {
  if (inFlight >= MAX_IN_FLIGHT) await new Promise<void>((resolve) => queue.push(resolve));
  else inFlight++;
  try {
    if (!isWanted()) throw new Error("superseded");
    return await askAtOnce(op, args);
  } finally {
    const next = queue.shift();
    if (next) next();
    else inFlight--;
  }
}

/** Has the editor show a change in its own preview. */
export const reviewInEditor = (task: string, accepted: Line[]): void => editor?.postMessage({ review: task, accepted });

export function listen(show: (address: Address) => void): void {
  if (!editor) return;
  addEventListener("message", ({ data }: MessageEvent<ToPanel>) => {
    if ("view" in data) return show(data);
    waiting.get(data.id)?.(data);
    waiting.delete(data.id);
  });
  editor.postMessage({ ready: true });
}

export const EDITORS = ["vscode", "cursor", "windsurf", "zed"];
export const chosenEditor = (): string => localStorage.getItem("editor") ?? "vscode";

/** The attributes of a link that opens a file at a line. */
export function editorLink(root: string, path: string, line: number): { href: string; onClick?: (event: Event) => void } {
  if (editor) {
    const onClick = (event: Event): void => {
      event.preventDefault();
      editor.postMessage({ open: path, line });
    };
    return { href: "#", onClick };
  }
  const parts = `${root}/${path}`.split(/[\\/]/).filter(Boolean);
  return { href: `${chosenEditor()}://file/${parts.map((part) => encodeURIComponent(part).replace("%3A", ":")).join("/")}:${line}` };
}

/** Calls `apply` now, and whenever the editor's or the system's theme changes, or another tab's choice. */
export function followTheme(apply: (isDark: boolean) => void): void {
  const system = matchMedia("(prefers-color-scheme: dark)");
  const inBrowser = (): boolean => (localStorage.getItem("theme") ?? (system.matches ? "dark" : "light")) === "dark";
  const update = (): void => apply(editor ? !/vscode-(high-contrast-)?light/.test(document.body.className) : inBrowser());
  system.addEventListener("change", update);
  addEventListener("storage", update);
  new MutationObserver(update).observe(document.body, { attributeFilter: ["class"] });
  update();
}

export const chooseTheme = (isDark: boolean): void => localStorage.setItem("theme", isDark ? "dark" : "light");
