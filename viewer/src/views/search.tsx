import type { JSX } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";

import type { Hit } from "../api";
import { useAnswer } from "../state";

const anchorOf = (hit: Hit): string => (hit.name ? `${hit.path}#${hit.name}` : hit.path);

export function Search({ isShown, onChoose }: { isShown: boolean; onChoose(id: string): void }): JSX.Element {
  const [query, setQuery] = useState("");
  const [active, setActive] = useState(0);
  const [isChosen, setChosen] = useState(false);
  const input = useRef<HTMLInputElement>(null);
  const found = useAnswer("search", query.trim() ? { query } : null);
  const [symbols, files] = [found.data?.symbols.slice(0, 7) ?? [], found.data?.files.slice(0, 3) ?? []];
  const hits = files[0]?.path.endsWith(query.trim()) ? [...files, ...symbols] : [...symbols, ...files];
  const choose = (hit?: Hit): void => {
    setChosen(false);
    if (!hit) return;
    setQuery("");
    onChoose(anchorOf(hit));
  };
  // Enter may come before the answer to the last letter.
  useEffect(() => (isChosen && !found.isBusy ? choose(hits[active]) : undefined), [isChosen, found]);
  useEffect(() => {
    const onSlash = (event: KeyboardEvent): void => {
      if (event.key !== "/" || !isShown || event.target instanceof HTMLInputElement) return;
      event.preventDefault();
      input.current?.focus();
    };
    addEventListener("keydown", onSlash);
    return () => removeEventListener("keydown", onSlash);
  }, [isShown]);
  const onKeyDown = (event: KeyboardEvent): void => {
    const step = { ArrowDown: 1, ArrowUp: hits.length - 1 }[event.key];
    if (step !== undefined) setActive((active + step) % Math.max(1, hits.length));
    else if (event.key === "Enter") setChosen(true);
    else if (event.key === "Escape") setQuery("");
    else return;
    event.preventDefault();
  };
  return (
    <div class="search">
      <input
        ref={input} role="combobox" aria-label="Search" aria-expanded={hits.length > 0} aria-controls="hits" aria-activedescendant={`hit-${active}`}
        placeholder="Search  ( / )" value={query} onKeyDown={onKeyDown}
        onInput={(event) => (setQuery(event.currentTarget.value), setActive(0))}
      />
      {found.data && (
        <ul id="hits" role="listbox">
          {hits.map((hit, at) => (
            <li id={`hit-${at}`} role="option" aria-selected={at === active} onClick={() => choose(hit)}>
              {hit.name ?? hit.path.split("/").pop()} <span class="quiet">{hit.path}</span>
            </li>
          ))}
          {hits.length === 0 && <li class="quiet">Nothing matches.</li>}
        </ul>
      )}
    </div>
  );
}
