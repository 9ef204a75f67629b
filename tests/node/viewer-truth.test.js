// What the viewer shows is current and whole, or says that it is not.
import assert from "node:assert/strict";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { BROWSER, drawn, edit, go, intercept, lacks, press, region, shows, type, view, visit } from "./page.js";
import { commitAll, graphflow, scratch, shop } from "./support.js";

const many = (count, make) => Array.from({ length: count }, (_, at) => make(at)).join("");

/** Holds the page's requests for `op` until the function that it returns is called. */
async function hold(page, op) {
  let release;
  const released = new Promise((resolve) => (release = resolve));
  await intercept(page, op, (route) => released.then(() => route.fallback()));
  return release;
}

test("an open node and a pack follow lessons, and impact follows a commit", BROWSER, async (t) => {
  const root = shop();
  commitAll(root);
  const page = await view(t, root);
  for (const [name, params] of [["graph", { node: "shop/tax.py#tax_for" }], ["context", { query: "tax_for" }]]) {
    await visit(page, name, params);
    await shows(page, "no rate is known");
    const { id } = graphflow(root, "lessons", "add", "Rates change in April", "--about", "tax_for").lessons[0];
    await shows(page, "Rates change in April");
    graphflow(root, "lessons", "delete", id);
    await lacks(page, "Rates change in April");
  }

  edit(root, "shop/tax.py", "amount * ", "2 * amount * ");
  await go(page, "Impact");
  await shows(page, "Cart.total");
  const release = await hold(page, "walk");
  await press(page, "Compare");
  await shows(page, "Working…");
  await page.locator("[aria-busy=true]", { hasText: "Cart.total" }).waitFor();
  release();
  await lacks(page, "Working…");
  commitAll(root);
  await shows(page, "no changed code");
  await type(page, "A git ref", "no-such-ref");
  await page.getByRole("alert").waitFor();
  await lacks(page, "no changed code");
});

test("a pack is shown as the agent gets it, is copied, and gives no symbol its file's reasons", BROWSER, async (t) => {
  const root = shop();
  const page = await view(t, root, { permissions: ["clipboard-read", "clipboard-write"] });
  await visit(page, "context", { query: "Cart.total" });
  await shows(page, /it has this name \d+%/);
  assert.equal(await page.getByText("it has this name").count(), 1);
  await press(page, "As the agent gets it");
  await press(page, "Copy");
  await shows(page, "Copied");
  const { text } = graphflow(root, "context", "preview", "Cart.total");
  assert.equal(await page.getByLabel("Pack").textContent(), text);
  assert.equal(await page.evaluate(() => navigator.clipboard.readText()), text);

  await type(page, "Token budget", "0");
  await shows(page.locator(".checked"), "Give a whole number from 1 to 200,000.");
});

test("a Go import counts once, tests are apart, and the line is the panel's first", BROWSER, async (t) => {
  const root = scratch(
    "//- go.mod\nmodule example.com/app\n" +
      many(6, (at) => `//- core/f${at}.go\npackage core\nfunc F${at}() {}\n//- core/f${at}_test.go\npackage core\n`) +
      '//- util/util.go\npackage util\nfunc U() {}\n//- inner/inner.go\npackage inner\nimport "example.com/app/util"\nfunc I() { util.U() }\n' +
      '//- inner/mock_test.go\npackage inner\nimport "example.com/app/core"\nfunc mock() { core.F0(); core.F1(); core.F2() }\n' +
      `//- cmd/main.go\npackage main\nimport "example.com/app/core"\nfunc main() { core.F0() }\n`,
  );
  assert.deepEqual(graphflow(root, "graph", "importers", "core/f0_test.go").definitions[0].results, []);
  const page = await view(t, root);
  await drawn(page, "inner/");
  await page.evaluate((key) => sessionStorage.setItem(key, "[]"), await page.evaluate(() => Object.keys(sessionStorage).find((key) => key.startsWith("open "))));
  await page.reload();
  await shows(page.locator("aside li", { hasText: /^inner\// }), /^relies most on util\/$/);
  const reliances = async (node) => {
    await visit(page, "graph", { node });
    await page.getByLabel("Details").getByRole("heading", { name: node }).waitFor();
    return region(page, "Relies on").locator("li").allTextContents();
  };
  assert.deepEqual(await reliances("cmd/"), ["core/2"]);
  assert.deepEqual(await reliances("inner/"), ["util/2"]);
  await press(page, "in tests");
  await shows(region(page, "Relies on").locator("li").first(), "core/");
});

test("cut lists say so and open to the end, and types and constants list their users", BROWSER, async (t) => {
  const root = scratch(`//- base.py\nLIMIT = 1\nclass Kind: pass\ndef hot(): cold()\ndef cold(): pass\n//- users.py\nfrom base import LIMIT, Kind, hot\ndef typed(kind: Kind): return LIMIT\n${many(700, (at) => `def a_user_with_a_long_name_${at}(): hot()\n`)}`);
  const page = await view(t, root);
  await visit(page, "graph", { node: "base.py#hot" });
  const callers = region(page, "Callers");
  await shows(callers, "4 of 700");
  await shows(region(page, "Callees"), "cold");
  assert.ok((await region(page, "Callees").boundingBox()).y < 800);
  await press(callers, "Show all");
  await callers.getByRole("link", { name: "a_user_with_a_long_name_699" }).waitFor();
  assert.equal(await callers.locator("li").count(), 700);
  for (const name of ["Kind", "LIMIT"]) {
    await visit(page, "graph", { node: `base.py#${name}` });
    await page.getByLabel("Details").getByRole("heading", { name }).waitFor();
    await shows(region(page, "Used by"), "typed");
  }
});

test("lessons are found, edited and deleted, but by no double click", BROWSER, async (t) => {
  const root = shop();
  const page = await view(t, root);
  await go(page, "Learned");
  await page.getByLabel("About", { exact: true }).fill("tax_for");
  await type(page, "Something worth knowing", "Rates change in April");
  await shows(page.locator(".note"), "shop/tax.py#tax_for");
  assert.equal(await page.getByLabel("About", { exact: true }).inputValue(), "");
  for (let at = 0; at < 54; at++) graphflow(root, "lessons", "add", `Filler ${at}`);
  await shows(page, "50 of 55");
  await page.getByLabel("Find lessons").fill("APRIL tax.py");
  await lacks(page, "Filler");
  await press(page, "Edit");
  await type(page, "The lesson", "Rates change in April and May");
  await shows(page.locator(".note"), "April and May");

  await page.getByRole("button", { name: "Delete" }).dblclick();
  await press(page, "Keep it");
  assert.equal(graphflow(root, "lessons", "list").total, 55);
  await press(page, "Delete");
  await press(page, "Really delete");
  await lacks(page.getByRole("main"), "April and May");
  assert.equal(graphflow(root, "lessons", "list").total, 54);
});

test("the learning layer names co-changes as what they are", BROWSER, async (t) => {
  const root = shop();
  commitAll(root);
  for (let round = 0; round < 4; round++) {
    for (const path of ["shop/tax.py", "shop/checkout.py"]) edit(root, path, /$/, `# ${round}\n`);
    commitAll(root);
  }
  graphflow(root, "index");
  const page = await view(t, root);
  await visit(page, "graph", { node: "shop/tax.py", layer: "learning" });
  await shows(region(page, "Changes with"), "shop/checkout.py");
  await lacks(page, /^(Uses|Used by|Relies on)/);
});

test("a run shows its warnings, its steps in order, and stays while newer ones come", BROWSER, async (t) => {
  const nodes = ["one", "two", "three"].map((id) => ({ id, kind: "task", prompt: `Tidy up: part ${id}`, writes: [`${id}.py`] }));
  const root = shop(`//- tidy.json\n${JSON.stringify({ nodes })}`);
  const { runId } = graphflow(root, "run", "Change the text of `tax_for`'s error");
  const { lease } = graphflow(root, "runs", "claim", runId);
  edit(root, "shop/tax.py", "no rate is known", "no rate");
  edit(root, "shop/checkout.py", /$/, "# unasked\n");
  const { warnings } = graphflow(root, "runs", "report", runId, "1", "--ok", "--lease", lease);
  const page = await view(t, root);
  await go(page, "Runs");
  await shows(page.getByLabel("Warnings"), warnings[0]);
  await shows(page.getByRole("heading", { level: 2 }), /with \d warning/);
  await page.locator(".step[data-warned]").waitFor();

  const newer = graphflow(root, "run", "--workflow", "tidy.json").runId;
  await page.getByLabel("Runs").getByRole("link").nth(1).waitFor();
  assert.ok(page.url().includes(runId));
  await page.getByLabel("Runs").getByRole("link").first().click();
  await shows(page.locator(".step"), "part three");
  const cards = await page.locator(".step").evaluateAll((all) => all.map((card) => [card.offsetTop, card.querySelector(".title").textContent]));
  assert.deepEqual(cards.sort((a, b) => a[0] - b[0]).map(([, title]) => title), ["part one", "part two", "part three"]);
  await page.getByText("Cancel the run").dblclick();
  await shows(page.getByRole("dialog"), newer);
  await press(page, "Keep it");
  assert.equal(graphflow(root, "runs", "status", newer).state, "waiting");
});

test("settings say what overrides them and what is broken, and one rebuild runs at a time", BROWSER, async (t) => {
  const root = shop(many(400, (at) => `//- bulk/${at}.py\n${many(40, (inner) => `def f${inner}(): return len([${at}])\n`)}`));
  mkdirSync(join(root, ".graphflow"));
  writeFileSync(join(root, ".graphflow/config.json"), '{"graphPolicy": {"maxContextTokens": 700}}');
  const page = await view(t, root);
  await shows(page, "files, live");
  await go(page, "Settings");
  const field = page.getByRole("group", { name: "graphPolicy.maxContextTokens" });
  await shows(field, "Set by .graphflow/config.json");
  await type(page, "Tokens for each answer", "0");
  await shows(field, "Give a whole number of at least 1.");
  await type(page, "Tokens for each answer", "900");
  await shows(field, "No effect: .graphflow/config.json overrides");
  assert.equal(await field.getByRole("textbox").inputValue(), "700");

  const rebuild = () => page.evaluate(() => fetch("api", { method: "POST", headers: { Authorization: `Bearer ${localStorage.token}` }, body: '{"op":"index","rebuild":true}' }).then((response) => response.json()));
  const both = Promise.all([rebuild(), rebuild()]);
  await shows(page.getByRole("main"), /Building the graph: \w+ [\d,]+ of/);
  assert.ok(await page.getByRole("button", { name: "Build the graph" }).isDisabled());
  assert.deepEqual((await both).map(({ error }) => error ?? "").sort(), ["", "building the graph is under way; wait for it to end"]);

  writeFileSync(join(root, "graphflow.config.json"), '{"graphPolicy": {\n"exclude" []}}');
  await shows(page.getByRole("main"), "graphflow.config.json:2");
  await lacks(page, "Tokens for each answer");
});
