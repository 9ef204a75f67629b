// All text goes through Preact, so it stays text.
import type { ComponentChildren, JSX } from "preact";

import { go, hrefOf } from "../address";
import type { Address } from "../api";
import { editorLink } from "../host";
import { useShared } from "../state";

export function Go({ to, children, ...rest }: { to: Address; children: ComponentChildren } & Pick<JSX.HTMLAttributes<HTMLAnchorElement>, "class" | "title" | "aria-current">): JSX.Element {
  const onClick = (event: MouseEvent): void => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    event.stopPropagation();
    go(to);
  };
  return <a href={hrefOf(to)} onClick={onClick} {...rest}>{children}</a>;
}

export function NodeLink({ id, children }: { id: string; children?: ComponentChildren }): JSX.Element {
  return <Go class="link" title={`Show ${id} in the graph`} to={{ view: "graph", params: { node: id.replace(/#L\d+-\d+$/, "") } }}>{children ?? id}</Go>;
}

export function EditorLink({ path, line, children }: { path: string; line: number; children?: ComponentChildren }): JSX.Element {
  return <a class="place" {...editorLink(useShared().root, path, line)} title="Open in the editor">{children ?? `${path}:${line}`}</a>;
}
