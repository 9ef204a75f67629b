import type { JSX } from "preact";

import type { Place } from "../api";
import { EditorLink, Go, NodeLink } from "../parts/links";
import { Rows } from "../parts/lists";
import { NotRead, Result, counted } from "../parts/status";
import { useAnswer } from "../state";

function row({ id, name, kind, path, startLine }: Place): JSX.Element {
  return (
    <li class="spread">
      <span><NodeLink id={id}>{name}</NodeLink> <span class="tag">{kind}</span></span>
      <span class="end"><EditorLink path={path} line={startLine} /> <Go class="link nowrap" to={{ view: "plan", params: { task: `remove \`${id}\`` } }}>Plan its removal</Go></span>
    </li>
  );
}

export function Unused(): JSX.Element {
  const asked = useAnswer("unused", {});
  return (
    <Result of={asked}>
      {asked.data && (
        <>
          <h2>{counted(asked.data.symbols.length, "unused definition")}</h2>
          <p class="quiet">Nothing reaches these from an entry point, an export, a route or a test, and no other line spells their names.</p>
          <NotRead unread={asked.data.unread} />
          <Rows items={asked.data.symbols} first={200}>{row}</Rows>
        </>
      )}
    </Result>
  );
}
