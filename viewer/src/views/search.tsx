// The search box: definitions and paths by the start of their names, then by words, then the text itself.
import type { JSX } from "preact";
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";

import { go } from "../address";
import type { Address } from "../api";
import { useAnswer } from "../state";

const [FIRST, ALL, RANKED] = [6, 2000, 4];

interface Option {
  heading: string;
  name: string;
  detail?: string;
  choose(): void;
}

export function Search(): JSX.Element {
  const [text, setText] = useState("");
  const [{ active, limit }, setList] = useState({ active: 0, limit: FIRST });
  const [isChosen, setChosen] = useState(false);
  const input = useRef<HTMLInputElement>(null);
  const typed = text.trim();
  const pattern = /^\/(.+)\/$/.exec(typed)?.[1];
  const named = useAnswer("complete", typed && !pattern ? { typed, limit } : null);
  const ranked = useAnswer("search", typed && !pattern ? { query: typed } : null);
  const leave = (address: Address) => (): void => {
    setText("");
    input.current?.blur();
    go(address);
  };
  const option = (heading: string, { id, name, path }: { id: string; name: string; path: string }): Option => ({ heading, name, detail: path, choose: leave({ view: "graph", params: { node: id } }) });
  const rest = (heading: string, shown: number, count: number): Option[] =>
    shown < count && limit === FIRST ? [{ heading, name: `Show all ${count.toLocaleString()}`, choose: () => setList({ active, limit: ALL }) }] : [];

  const { definitions = [], definitionCount = 0, isCut, paths = [], pathCount = 0 } = named.data ?? {};
  const ofDefinitions = `Definitions: ${definitions.length} of ${isCut ? "over " : ""}${definitionCount.toLocaleString()}`;
  const ofPaths = `Files and folders: ${paths.length} of ${pathCount.toLocaleString()}`;
  const byName = [...definitions.map((one) => option(ofDefinitions, one)), ...rest(ofDefinitions, definitions.length, definitionCount)];
  const byPath = [...paths.map((one) => option(ofPaths, { ...one, name: one.name + (one.id.endsWith("/") ? "/" : "") })), ...rest(ofPaths, paths.length, pathCount)];
  const hits = (ranked.data?.symbols ?? []).map(({ path, name = "" }) => ({ id: `${path}#${name}`, name, path }));
  const byWords = hits.filter(({ id }) => !definitions.some((one) => one.id === id)).slice(0, RANKED).map((hit) => option("Best by words", hit));
  const isPath = paths[0]?.id.replace(/\/$/, "").endsWith(typed.replace(/\/$/, "")) && !definitions[0]?.name.endsWith(typed);
  const grep: Option = { heading: "Text", name: `Grep for ${pattern ?? typed}`, choose: leave({ view: "grep", params: { pattern: pattern ?? typed, regex: pattern && "1" } }) };
  const options = typed ? [...(isPath ? [...byPath, ...byName] : [...byName, ...byPath]), ...byWords, grep] : [];

  // Enter may come before the answer to the last letter.
  const isWaiting = named.isBusy || (ranked.isBusy && active >= byName.length + byPath.length);
  useLayoutEffect(() => {
    if (!isChosen || isWaiting) return;
    setChosen(false);
    options[active]?.choose();
  });
  useEffect(() => document.getElementById(`hit-${active}`)?.scrollIntoView({ block: "nearest" }), [active]);
  useLayoutEffect(() => {
    const onSlash = (event: KeyboardEvent): void => {
      if (event.key !== "/" || (event.target instanceof Element && event.target.closest("input, textarea"))) return;
      event.preventDefault();
      input.current?.focus();
    };
    addEventListener("keydown", onSlash);
    return () => removeEventListener("keydown", onSlash);
  }, []);
  const onKeyDown = (event: KeyboardEvent): void => {
    const step = { ArrowDown: 1, ArrowUp: options.length - 1 }[event.key];
    if (step !== undefined) setList({ active: (active + step) % Math.max(1, options.length), limit });
    else if (event.key === "Enter" && !event.isComposing) setChosen(true);
    else if (event.key === "Escape" && text) setText("");
    else if (event.key === "Escape") input.current?.blur();
    else return;
    event.preventDefault();
  };
  return (
    <div class="search">
      <input
        ref={input} role="combobox" aria-label="Search" aria-expanded={options.length > 0} aria-controls="hits" aria-activedescendant={`hit-${active}`}
        placeholder="Name, path or /regex/" value={text} onKeyDown={onKeyDown}
        onInput={(event) => (setText(event.currentTarget.value), setList({ active: 0, limit: FIRST }))}
      />
      {typed && (
        <ul id="hits" role="listbox" aria-busy={named.isBusy} onMouseDown={(event) => event.preventDefault()}>
          {named.error && <li class="error">{named.error}</li>}
          {options.map(({ heading, name, detail, choose }, at) => (
            <>
              {heading !== options[at - 1]?.heading && <li class="heading" role="presentation">{heading}</li>}
              <li id={`hit-${at}`} role="option" aria-selected={at === active} onClick={choose}>{name} <span class="quiet">{detail}</span></li>
            </>
          ))}
        </ul>
      )}
    </div>
  );
}
