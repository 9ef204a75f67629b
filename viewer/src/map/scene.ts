// Which nodes are open, and the graph that the server gives for those.
import { useEffect, useState } from "preact/hooks";

import type { Layer } from "../api";
import { ask } from "../host";
import { type Asked, useAnswer, useShared } from "../state";
import { nextToOpen } from "./layout";

const MAX_FIRST_NODES = 70;

async function firstOpen(): Promise<string[]> {
  const [open, tried] = [[] as string[], new Set<string>()];
  let scene = (await ask("scene", { open, layer: "code" })).data;
  for (let next = nextToOpen(scene, tried); next; next = nextToOpen(scene, tried)) {
    tried.add(next);
    const wider = (await ask("scene", { open: [...open, next], layer: "code" })).data;
    if (wider.nodes.length > MAX_FIRST_NODES) continue;
    open.push(next);
    scene = wider;
  }
  return open;
}

interface OpenScene {
  scene: Asked<"scene">;
  /** Whether `node` was looked for in vain. */
  isGone: boolean;
  setOpen(id: string, isOpen: boolean): void;
}

/** All around `node` is opened for it. What is open lasts for the tab. */
export function useScene(node: string | undefined, layer: Layer, isShown: boolean): OpenScene {
  const key = `open ${useShared().root}`;
  const [open, setAll] = useState(() => JSON.parse(sessionStorage.getItem(key) ?? "null") as string[] | null);
  const [reveal, setReveal] = useState(node);
  useEffect(() => {
    if (open) return sessionStorage.setItem(key, JSON.stringify(open));
    void firstOpen().catch(() => []).then(setAll);
  }, [open]);
  const scene = useAnswer("scene", open && isShown ? { open, reveal, layer } : null, { keeps: true });
  const nodes = scene.isBusy || scene.error ? undefined : scene.data?.nodes;
  const isThere = nodes?.some(({ id }) => id === node);
  useEffect(() => {
    if (!nodes || !isShown) return;
    if (node && !isThere) return setReveal(node);
    if (!reveal) return;
    const owners = nodes.flatMap(({ parent }) => (parent ? (nodes[parent]?.id ?? []) : []));
    setAll((all) => [...new Set([...(all ?? []), ...owners])]);
    setReveal(undefined);
  }, [nodes, node, isShown]);
  const setOpen = (id: string, isOpen: boolean): void => setAll((all) => [...(all ?? []).filter((other) => other !== id), ...(isOpen ? [id] : [])]);
  return { scene: open ? scene : { ...scene, isBusy: true }, isGone: node !== undefined && reveal === node && isThere === false, setOpen };
}
