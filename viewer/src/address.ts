// Where the page is. A browser keeps that in its address bar and history; an editor's panel has neither.
import { useEffect, useState } from "preact/hooks";

import { type Address, VIEWS, type View } from "./api";
import { isInEditor, takeToken } from "./host";

const listeners = new Set<() => void>();
const panelHistory = { entries: ["#/graph"], at: 0 };

export function hrefOf({ view, params }: Address): string {
  const query = new URLSearchParams(Object.entries(params).flatMap(([key, value]) => (value ? [[key, value]] : [])));
  return `#/${view}${query.size ? `?${query}` : ""}`;
}

const currentHref = (): string => (isInEditor ? (panelHistory.entries[panelHistory.at] ?? "") : location.hash);

function parse(href: string): Address {
  const [, name, query] = /^#\/(\w+)\??(.*)/.exec(href) ?? [];
  return { view: VIEWS.find((view) => view === name) ?? "graph", params: Object.fromEntries(new URLSearchParams(query)) };
}

export const here = (): Address => parse(currentHref());

/** Where the view was left in this tab. */
export const lastOf = (view: View): Address => parse(sessionStorage.getItem(`address ${view}`) ?? `#/${view}`);

function announce(): void {
  if (!isInEditor) takeToken();
  sessionStorage.setItem(`address ${here().view}`, hrefOf(here()));
  listeners.forEach((listener) => listener());
}

/** Returns whether that is somewhere else. With `replaces`, Back passes over the place that is left. */
export function go(address: Address, replaces = false): boolean {
  const href = hrefOf(address);
  if (href === hrefOf(here())) return false;
  if (isInEditor) {
    panelHistory.at += Number(!replaces);
    panelHistory.entries.splice(panelHistory.at, Infinity, href);
  } else {
    history[replaces ? "replaceState" : "pushState"](null, "", href);
  }
  announce();
  return true;
}

/** Changes some parameters of the view that is shown. */
export const change = (params: Address["params"], replaces = false): boolean => go({ view: here().view, params: { ...here().params, ...params } }, replaces);

/** An editor's Back and Forward. `undefined` where there is no such place. */
export function stepInPanel(step: 1 | -1): (() => void) | undefined {
  if (panelHistory.entries[panelHistory.at + step] === undefined) return undefined;
  return () => {
    panelHistory.at += step;
    announce();
  };
}

export function useAddress(): Address {
  const [address, setAddress] = useState(here);
  useEffect(() => {
    const update = (): void => setAddress(here());
    listeners.add(update);
    update();
    return () => listeners.delete(update);
  }, []);
  return address;
}

addEventListener("popstate", announce);
announce();
