// The viewer keeps its place, and keeps out of the way.
import assert from "node:assert/strict";
import { appendFileSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { test } from "node:test";

import { BROWSER, circle, circles, drawn, go, intercept, lacks, press, region, shows, type, view, visit } from "./page.js";
import { commitAll, scratch, shop } from "./support.js";

const many = (count, make) => Array.from({ length: count }, (_, at) => make(at)).join("");

test("Back, a reload and a new tab keep the node, the question, the ref and the theme", BROWSER, async (t) => {
  const root = shop();
  commitAll(root);
  const page = await view(t, root);
  const heading = (tab, name) => tab.getByLabel("Details").getByRole("heading", { name }).waitFor();
  await type(page, "Search", "tax_for");
  await region(page, "Callers").getByRole("link", { name: "Cart.total" }).click();
  await heading(page, /^total/);
  await page.goBack();
  await heading(page, /^tax_for/);

  await page.getByLabel("Dark theme").click();
  await page.reload();
  await heading(page, /^tax_for/);
  await drawn(page, "tax_for");
  const tab = await page.context().newPage();
  await tab.goto(page.url());
  await heading(tab, /^tax_for/);
  assert.equal(await tab.locator("html").getAttribute("data-theme"), "dark");
  assert.ok(!tab.url().includes("token"));
  assert.deepEqual(await page.context().cookies(), []);
  await tab.close();

  await go(page, "Impact");
  await type(page, "A git ref", "HEAD~0");
  await go(page, "Context");
  await type(page, "A name, a few words", "tax_for");
  await go(page, "Impact");
  assert.equal(await page.getByLabel("A git ref").inputValue(), "HEAD~0");
  await page.goBack();
  await page.reload();
  await shows(page, "no rate is known");

  const asked = [];
  await intercept(page, "plan", (route) => (asked.push(route.request().postDataJSON().isOffline), route.fallback()));
  await visit(page, "plan", { task: "rename `tax_for` to `levy`" });
  await shows(page, "Start a run");
  assert.deepEqual(asked, [true], "an address alone asks no model");
});

test("the first screen names the project and groups loose files, and a double click opens a folder at the edge", BROWSER, async (t) => {
  const root = scratch(many(40, (at) => `//- loose${at}.py\ndef f${at}(): pass\n`) + many(60, (at) => `//- part${at % 12}/file${at}.py\nfrom loose0 import f0\ndef g${at}(): f0()\n`));
  const page = await view(t, root);
  await drawn(page, "*.py");
  await shows(page.getByRole("heading", { level: 1 }), basename(root));
  await shows(page.getByLabel("Details"), "relies most on *.py");
  assert.doesNotMatch(await page.locator(".stage").getAttribute("aria-description"), /loose/);

  await page.keyboard.press("ArrowRight");
  await page.getByLabel("Details").getByRole("button", { name: "Close" }).click();
  await page.keyboard.press("Shift+ArrowLeft");
  await visit(page, "graph", { node: "loose7.py" });
  await drawn(page, "loose7.py");
  await press(page, "Close");
  await press(page, "Fit");
  await drawn(page, "part11/");
  const places = Object.entries(await circles(page)).filter(([path]) => /^part\d+\/$/.test(path));
  const [name, [x, y]] = places.sort((a, b) => b[1][0] - a[1][0])[0];
  const before = await page.locator(".stage").boundingBox();
  await page.mouse.dblclick(x, y, { delay: 120 });
  await page.getByLabel("Details").getByRole("button", { name: "Collapse" }).waitFor();
  await shows(page.getByLabel("Details"), name);
  assert.deepEqual(await page.locator(".stage").boundingBox(), before);
});

test("a save moves nothing, a new folder recolours nothing, and a deleted file says so", BROWSER, async (t) => {
  const root = shop("//- billing/invoice.py\ndef invoice(): pass\n//- web/page.py\ndef page(): pass\n");
  const page = await view(t, root);
  await drawn(page, "cart.py");
  const colours = () => page.locator("aside li").evaluateAll((rows) => rows.map((row) => `${row.querySelector("a").textContent} ${row.querySelector(".swatch").style.background}`));
  const before = await colours();
  await type(page, "Search", "shop/tax.py");
  await shows(page.getByLabel("Details"), "no rate is known");
  await page.keyboard.press("-");
  await page.waitForTimeout(300);
  const place = await circle(page, "shop/cart.py");
  const reloaded = page.waitForResponse((response) => response.request().postDataJSON()?.op === "scene");
  appendFileSync(join(root, "shop/checkout.py"), "\nX = 1".repeat(400));
  await reloaded;
  await page.waitForTimeout(300);
  assert.deepEqual(await circle(page, "shop/cart.py"), place);

  rmSync(join(root, "shop/tax.py"));
  mkdirSync(join(root, "aaa"));
  writeFileSync(join(root, "aaa/first.py"), "def first(): pass\n");
  await shows(page.getByLabel("Details"), "aaa/");
  await page.waitForTimeout(1500);
  await shows(page, "shop/tax.py is no longer in the project");
  const after = await colours();
  assert.deepEqual(before.filter((row) => !after.includes(row)).map((row) => row.split(" ")[0]), ["shop/tax.py"]);
});

test("a lost request, a hung server and a stopped one are each said, also at 640 pixels", BROWSER, async (t) => {
  const root = shop();
  const page = await view(t, root, { viewport: { width: 640, height: 800 } });
  await drawn(page, "cart.py");
  let losses = 2;
  await intercept(page, "scene", (route) => (losses-- > 0 ? route.abort() : route.fallback()));
  writeFileSync(join(root, "shop/later.py"), "def later(): pass\n".repeat(9));
  await shows(page, "may be out of date");
  await drawn(page, "cart.py");
  await shows(page.getByLabel("Details"), "shop/later.py");

  const boxes = await page.locator("header :is(h1, nav a, input, button, .pulse), .toolbar button").evaluateAll((all) => all.map((one) => one.getBoundingClientRect().toJSON()));
  const overlap = (a, b) => a !== b && a.left + 1 < b.right && b.left + 1 < a.right && a.top + 1 < b.bottom && b.top + 1 < a.bottom;
  assert.deepEqual(boxes.filter((a) => a.right > 640 || boxes.some((b) => overlap(a, b))), []);

  page.server.kill("SIGSTOP");
  await shows(page, "GraphFlow does not answer");
  await lacks(page, "live");
  page.server.kill("SIGCONT");
  await shows(page, "files, live");
  page.server.kill();
  await shows(page.locator("header"), "GraphFlow has stopped");
  assert.ok((await page.locator(".banner").boundingBox()).width > 600);
});

test("search finds prefixes, folders, every namesake and lines, and the panel widens", BROWSER, async (t) => {
  const root = shop(many(36, (at) => `//- plugins/p${at}.py\ndef provision(): pass\n`) + "//- net/addresses.py\ndef ParseNetworkAddress(): pass\n");
  const page = await view(t, root);
  const [search, options] = [page.getByLabel("Search"), page.getByRole("option")];
  await search.fill("ParseNet");
  await options.filter({ hasText: "ParseNetworkAddress" }).waitFor();
  await search.fill("provision");
  await shows(page, "Definitions: 6 of 36");
  await options.filter({ hasText: "Show all 36" }).click();
  await shows(page, "Definitions: 36 of 36");
  await type(page, "Search", "plugins");
  await page.getByLabel("Details").getByRole("heading", { name: "plugins/ 36 files" }).waitFor();

  const width = async () => (await page.getByLabel("Details").boundingBox()).width;
  const [narrow, handle] = [await width(), await page.getByLabel("Panel width").boundingBox()];
  await page.mouse.move(handle.x + 4, 300);
  await page.mouse.down();
  await page.mouse.move(handle.x - 200, 300);
  await page.mouse.up();
  await page.reload();
  await page.getByLabel("Details").getByRole("heading", { name: "plugins/ 36 files" }).waitFor();
  assert.ok((await width()) > narrow + 190);

  await type(page, "Search", "/def (Parse|tax_)\\w+/");
  await shows(page, "2 lines in 2 files");
  await page.getByRole("link", { name: "tax_for" }).waitFor();
});
