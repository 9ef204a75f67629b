import type { JSX } from "preact";
import { useEffect, useRef } from "preact/hooks";

import { change } from "../address";
import type { Address, Item, Place, Route } from "../api";
import { EditorLink, Go, NodeLink } from "../parts/links";
import { ItemRow, Rows, Section } from "../parts/lists";
import { Result, counted } from "../parts/status";
import { useAnswer } from "../state";

const FIRST = 8;
const FIRST_ROUTES = 200;

const labelOf = ({ method, path }: Route): string => `${method} ${path}`;
const asItem = (place: Place): Item => ({ ...place, line: place.startLine, code: "", grade: "asserted" });

function Stage({ title, items, none, isTree }: { title: string; items: Item[]; none?: string; isTree?: boolean }): JSX.Element | null {
  if (items.length === 0 && !none) return null;
  return (
    <Section title={title} count={items.length > 1 ? items.length : undefined}>
      {items.length === 0 && <p class="quiet">{none}</p>}
      <Rows items={items} first={FIRST}>{(item) => <ItemRow item={item} indent={isTree ? (item.depth ?? 1) - 1 : 0} />}</Rows>
    </Section>
  );
}

function Flow({ label, declaredAt }: { label: string; declaredAt: string }): JSX.Element {
  const asked = useAnswer("routeFlow", { label, declaredAt });
  const [flow, card] = [asked.data, useRef<HTMLElement>(null)];
  useEffect(() => card.current?.scrollIntoView({ block: "nearest" }), []);
  return (
    <article class="card flow" aria-label="Flow" ref={card}>
      <h2>{label}</h2>
      <Result of={asked}>
        {flow === null && <p class="warning">The project has no such route now.</p>}
        {flow && (
          <>
            <div class="stages">
              <Stage title="Called from, within four steps" items={flow.callers} none="No code of the project is known to call it." />
              <Stage title="Middleware" items={flow.middleware.map(asItem)} />
              <Stage title="Handler" items={flow.handler ? [asItem(flow.handler)] : []} none="It is not in the project." />
              <Stage title="Calls" items={flow.calls} isTree />
              <Stage title="Tables" items={flow.tables} />
              <Stage title="Templates" items={flow.templates} />
            </div>
            {flow.isCut && <p class="warning">The flow goes on past what is shown, so it may reach more tables, templates and tests.</p>}
            <Stage title="Tests" items={flow.tests} none="No test is known to request it." />
          </>
        )}
      </Result>
    </article>
  );
}

export function Routes({ params: { route, at = "", filter = "" } }: Pick<Address, "params">): JSX.Element {
  const asked = useAnswer("routes", {});
  const { routes = [], gaps = [] } = asked.data ?? {};
  const words = filter.toLowerCase().split(/\s+/);
  const kept = routes.filter((one) => words.every((word) => `${labelOf(one)} ${one.handler?.id ?? ""}`.toLowerCase().includes(word)));
  const row = (one: Route): JSX.Element => {
    const isShared = routes.some((other) => other !== one && other.path === one.path && other.method === one.method);
    const isChosen = labelOf(one) === route && (!at || at === one.declaredAt);
    return (
      <li class="route" aria-current={isChosen}>
        <Go to={{ view: "routes", params: { route: labelOf(one), at: isShared ? one.declaredAt : undefined, filter } }}>
          <span class="method" data-method={one.method}>{one.method}</span>
          <span>{one.path} {one.isPartial && <span class="tag" title="A part of the path, or its prefix, is not known">partial</span>}</span>
        </Go>
        {one.handler ? <NodeLink id={one.handler.id}>{one.handler.name}</NodeLink> : <span class="quiet">no handler here</span>}
      </li>
    );
  };
  return (
    <Result of={asked}>
      {asked.data && routes.length === 0 && <p class="empty">No known framework declares a route. Those that other frameworks or dependencies add are not seen.</p>}
      {gaps.length > 0 && (
        <details class="warning">
          <summary>Routes may be missing: {counted(gaps.length, "place")} could not be followed</summary>
          {gaps.map(({ path, line, reason }) => <p><EditorLink path={path} line={line} /> {reason}</p>)}
        </details>
      )}
      {routes.length > 0 && (
        <div class="columns routes">
          <div>
            <div class="ask"><input type="search" class="wide" aria-label="Filter routes" placeholder="Filter by method, path or handler" value={filter} onInput={(event) => change({ filter: event.currentTarget.value }, true)} /></div>
            <Section title={filter ? "Endpoints that match" : "Endpoints"} count={kept.length}><Rows items={kept} first={FIRST_ROUTES}>{row}</Rows></Section>
          </div>
          {route ? <Flow key={route + at} label={route} declaredAt={at} /> : <p class="empty">Choose an endpoint to follow it from its callers to its tables.</p>}
        </div>
      )}
    </Result>
  );
}
