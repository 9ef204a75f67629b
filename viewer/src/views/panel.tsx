// The graph's panel. It is always there, so that a click never moves the picture from under the next.
import type { ComponentChildren, JSX } from "preact";
import { useState } from "preact/hooks";

const [USUAL_WIDTH, MIN_WIDTH, MIN_PICTURE, KEY_STEP] = [420, 280, 320, 40];

export function Panel({ children }: { children: ComponentChildren }): JSX.Element {
  const [width, setWidth] = useState(Number(localStorage.getItem("panel")) || USUAL_WIDTH);
  const resize = (wanted: number): void => {
    const allowed = Math.round(Math.max(MIN_WIDTH, Math.min(wanted, innerWidth - MIN_PICTURE)));
    localStorage.setItem("panel", String(allowed));
    setWidth(allowed);
  };
  return (
    <div class="panel" style={{ "--width": `${width}px` }}>
      <div
        role="separator" aria-label="Panel width" aria-orientation="vertical" aria-valuenow={width} tabIndex={0}
        onPointerDown={(event) => (event.preventDefault(), event.currentTarget.setPointerCapture(event.pointerId))}
        onPointerMove={(event) => event.currentTarget.hasPointerCapture(event.pointerId) && resize(innerWidth - event.clientX)}
        onKeyDown={({ key }) => resize(width + ({ ArrowLeft: KEY_STEP, ArrowRight: -KEY_STEP }[key] ?? 0))}
      />
      <aside aria-label="Details">{children}</aside>
    </div>
  );
}
