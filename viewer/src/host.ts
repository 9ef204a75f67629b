// The page is in a browser, or in an editor's panel. Only this file knows which.
import { type Answer, type FromPanel, type Op, type Operations, type ToPanel, type View, post } from "./api";

declare const acquireVsCodeApi: (() => { postMessage(message: FromPanel): void }) | undefined;

const editor = typeof acquireVsCodeApi === "undefined" ? undefined : acquireVsCodeApi();
export const isInEditor = editor !== undefined;
const waiting = new Map<number, (reply: { answer?: Answer<Op>; error?: string }) => void>();
let lastId = 0;

/** It leaves the address bar, so that no screenshot has it. */
function token(): string {
  const given = new URLSearchParams(location.hash.slice(1)).get("token");
  if (given) {
    sessionStorage.setItem("token", given);
    history.replaceState(null, "", location.pathname);
  }
  return sessionStorage.getItem("token") ?? "";
}

export function ask<O extends Op>(op: O, args: Operations[O][0]): Promise<Answer<O>> {
  if (!editor) return post("api", token(), op, args);
  return new Promise((resolve, reject) => {
    waiting.set(++lastId, ({ answer, error }) => (answer ? resolve(answer as Answer<O>) : reject(new Error(error))));
    editor.postMessage({ id: lastId, op, args });
  });
}

export function listen(show: (view: View, input?: string) => void): void {
  if (!editor) return;
  addEventListener("message", ({ data }: MessageEvent<ToPanel>) => {
    if ("view" in data) return show(data.view, data.input);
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

/** Calls `apply` now, and whenever the editor's or the system's theme changes. */
export function followTheme(apply: (isDark: boolean) => void): void {
  const system = matchMedia("(prefers-color-scheme: dark)");
  const update = (): void => apply(editor ? !/vscode-(high-contrast-)?light/.test(document.body.className) : system.matches);
  system.addEventListener("change", update);
  new MutationObserver(update).observe(document.body, { attributeFilter: ["class"] });
  update();
}
