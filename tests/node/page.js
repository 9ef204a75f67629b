// The viewer that is in the binary, in Chromium.
import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";

import { browserPath, needs, openPage, serve } from "./support.js";

export const BROWSER = needs(browserPath, "Chromium");

/** `page.server` is the server's process. */
export async function view(t, root, options) {
  const { url, port, child } = await serve(t, root, ["ui", "--no-open"]);
  const [page, faults] = [await openPage(t, { viewport: { width: 1280, height: 800 }, reducedMotion: "reduce", ...options }), []];
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("request", (sent) => sent.url().startsWith(`http://127.0.0.1:${port}/`) || faults.push(sent.url()));
  t.after(() => assert.deepEqual(faults, []));
  await page.goto(url);
  return Object.assign(page, { server: child });
}

export const drawn = (page, name) => page.waitForFunction((wanted) => document.querySelector(".stage")?.getAttribute("aria-description")?.split(", ").includes(wanted), name);
export const go = (page, name) => page.getByRole("navigation").getByText(name).click();
export const visit = (page, name, params) => page.evaluate((hash) => (location.hash = hash), `#/${name}?${new URLSearchParams(params)}`);
export const shows = (place, text) => place.getByText(text).locator("visible=true").first().waitFor();
export const lacks = (place, text) => place.getByText(text).locator("visible=true").first().waitFor({ state: "hidden" });
export const region = (page, name) => page.getByRole("region", { name, exact: true });
export const press = (place, name) => place.getByRole("button", { name, exact: true }).click();

export async function type(page, label, text) {
  await page.getByLabel(label).fill(text);
  await page.keyboard.press("Enter");
}

export const text = (root, path) => readFileSync(join(root, path), "utf8");
export const edit = (root, path, old, now) => writeFileSync(join(root, path), text(root, path).replace(old, now));

/** Lets `handle` have the page's requests for one operation. */
export const intercept = (page, op, handle) => page.route("**/api", (route) => (route.request().postDataJSON().op === op ? handle(route) : route.fallback()));

/** The middle of each closed circle by its path, as the mouse finds it. */
export const circles = (page) =>
  page.locator(".stage").evaluate((stage) => {
    const [{ left, top, right, bottom }, mouse, hits] = [stage.getBoundingClientRect(), stage.querySelector(".sigma-mouse"), {}];
    for (let clientY = top; clientY < bottom; clientY += 12) {
      for (let clientX = left; clientX < right; clientX += 12) {
        mouse.dispatchEvent(new MouseEvent("mousemove", { clientX, clientY, bubbles: true }));
        if (stage.title) (hits[stage.title] ??= []).push([clientX, clientY]);
      }
    }
    mouse.dispatchEvent(new MouseEvent("mouseleave"));
    const middle = (points) => [0, 1].map((axis) => points.reduce((sum, point) => sum + point[axis], 0) / points.length);
    return Object.fromEntries(Object.entries(hits).map(([title, points]) => [title, middle(points)]));
  });

export async function circle(page, title) {
  const point = (await circles(page))[title];
  assert.ok(point, `${title} is not in the picture`);
  return point;
}
