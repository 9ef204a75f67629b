// The viewer's views, and who may use it.
import assert from "node:assert/strict";
import { once } from "node:events";
import { appendFileSync, readFileSync, writeFileSync } from "node:fs";
import { createServer, request } from "node:http";
import { join } from "node:path";
import { test } from "node:test";

import { BROWSER, drawn, go, press, shows, type, view } from "./page.js";
import { commitAll, env, graphflow, openPage, scratch, serve, shop } from "./support.js";

test("the keyboard finds a symbol, with its source, callers and callees, and edits show up", BROWSER, async (t) => {
  const root = shop();
  const page = await view(t, root, { colorScheme: "dark" });
  await drawn(page, "cart.py");
  assert.equal(await page.locator("html").getAttribute("data-theme"), "dark");
  assert.ok(!page.url().includes("token"));
  await page.keyboard.press("/");
  await page.keyboard.type("Cart.total");
  await page.keyboard.press("Enter");
  const details = page.getByLabel("Details");
  for (const text of ["net = sum(self.prices)", "shop/checkout.py:6", "tax_for(amount, country)"]) await shows(details, text);
  assert.match(await details.getByText("shop/cart.py:10").getAttribute("href"), /^vscode:\/\/file\/.*%C3%A9%20.*\/shop\/cart\.py:10$/);
  await drawn(page, "total");

  appendFileSync(join(root, "shop/cart.py"), "\n    def clear(self):\n        self.prices = []\n");
  await drawn(page, "clear");
  await page.keyboard.press("Backspace");
  await details.getByRole("button", { name: "Expand" }).waitFor();
  await page.keyboard.press("Enter");
  await details.getByRole("button", { name: "Collapse" }).waitFor();
  await page.keyboard.press("Enter");
  await details.getByText("method", { exact: true }).waitFor();
});

test("a wide project opens on a few labelled folders, which the mouse expands", BROWSER, async (t) => {
  const files = Array.from({ length: 600 }, (_, at) => `//- app/part${at % 12}/file${at}.py\nfrom app.part0.file0 import f0\ndef f${at}(): f0()\n`);
  const page = await view(t, scratch(files.join("")));
  await drawn(page, "part11/");
  const stage = page.locator(".stage");
  assert.equal((await stage.getAttribute("aria-description")).split(", ").length, 13);
  const { x, y, width, height } = await stage.boundingBox();
  for (let right = 0; (await stage.getAttribute("title"))?.includes("part") !== true; right += 15) {
    assert.ok(right < width / 2);
    await page.mouse.move(x + width / 2 + right, y + height / 2);
  }
  for (const clickCount of [1, 2]) await page.mouse.down({ clickCount }).then(() => page.mouse.up({ clickCount }));
  await page.waitForFunction(() => /file\d+\.py/.test(document.querySelector(".stage").getAttribute("aria-description")));
});

test("context, impact, a plan and its live run", BROWSER, async (t) => {
  const root = shop();
  commitAll(root);
  const page = await view(t, root);
  await go(page, "Context");
  await type(page, "A name, a few words", "tax_for");
  for (const text of [/of 1500 tokens/, /it has this name \d+%/, "no rate is known"]) await shows(page, text);

  await go(page, "Impact");
  writeFileSync(join(root, "shop/tax.py"), readFileSync(join(root, "shop/tax.py"), "utf8").replace("amount * ", "2 * amount * "));
  for (const text of ["Cart.total", "tests/test_checkout.py"]) await shows(page, text);

  await go(page, "Plan");
  await type(page, "What is to change?", "rename `tax_for` to `levy`");
  await page.getByText("Start a run").click();
  await page.locator(".step[data-state=ready]").waitFor();
  graphflow(root, "runs", "claim", graphflow(root, "runs", "list").runs[0].runId, "--agent", "helper");
  await shows(page, "claimed by helper");
  await page.getByText("Cancel the run").click();
  await press(page, "Yes, cancel it");
  await shows(page, "cancelled");
});

test("a workflow's question is answered on the page, and its run goes on", BROWSER, async (t) => {
  const nodes = [{ id: "ask", kind: "wait", question: "Which <b>colour</b>?" }, { id: "paint", kind: "tool", command: ["echo", "painted {{ nodes.ask.output }}"], dependsOn: ["ask"] }];
  const root = shop(`//- paint.json\n${JSON.stringify({ nodes })}`);
  graphflow(root, "run", "--workflow", "paint.json");
  const page = await view(t, root);
  await go(page, "Runs");
  await shows(page, "Which <b>colour</b>?");
  await type(page, "Your answer to ask", "red");
  await page.locator(".step[data-state=done]", { hasText: "paint" }).click();
  await shows(page, "painted red");
});

test("a run can be cancelled while the answer that it was given is still at work", BROWSER, async (t) => {
  const nodes = [{ id: "ask", kind: "wait", question: "Go on?" }, { id: "work", kind: "tool", command: ["sleep", "600"], dependsOn: ["ask"] }];
  const root = shop(`//- work.json\n${JSON.stringify({ nodes })}`);
  graphflow(root, "run", "--workflow", "work.json");
  const page = await view(t, root);
  await go(page, "Runs");
  await type(page, "Your answer to ask", "yes");
  await page.locator(".step[data-state=claimed]", { hasText: "work" }).waitFor();
  await page.getByRole("button", { name: "Cancel the run" }).click();
  await page.getByRole("button", { name: "Yes, cancel it" }).click();
  await shows(page, "cancelled");
});

test("runs are listed even if the answer takes longer than a tick", BROWSER, async (t) => {
  const root = shop();
  graphflow(root, "run", "Fix tax_for");
  const page = await view(t, root);
  await page.route("**/*", async (route) => {
    if (/\bruns\b/.test(route.request().url() + route.request().postData())) await new Promise((done) => setTimeout(done, 2500));
    await route.continue().catch(() => {});
  });
  await go(page, "Runs");
  await shows(page, "Fix tax_for");
});

test("source, names and lessons stay text", BROWSER, async (t) => {
  const markup = "<img src=x onerror=alert(1)>";
  const root = shop(`//- shop/${markup}.py\ndef marked():\n    return "${markup}"\n`);
  const page = await view(t, root);
  await go(page, "Learned");
  await page.getByLabel("About", { exact: true }).fill("marked");
  await type(page, "Something worth knowing", `Mind ${markup}`);
  await page.getByRole("link", { name: `shop/${markup}.py#marked` }).click();
  await page.getByRole("button", { name: "Learning" }).click();
  for (const text of [`return "${markup}"`, `Mind ${markup}`]) await shows(page.getByLabel("Details"), text);
  assert.equal(await page.locator("img").count(), 0);
});

test("settings are saved, the graph is built, and routes are tested", BROWSER, async (t) => {
  const root = shop('//- graphflow.config.json\n{"graphPolicy": {"exclude": ["mine"]}}\n');
  const page = await view(t, root);
  await go(page, "Settings");
  await type(page, "Tokens for each answer", "900");
  await shows(page, "Saved in");
  assert.match(readFileSync(join(root, "graphflow.config.json"), "utf8"), /"mine"/);
  assert.equal(graphflow(root, "context", "preview", "tax_for").maxTokens, 900);
  await page.getByText("Build the graph", { exact: true }).click();
  await shows(page, /Indexed 10 files/);
  await page.getByText("Test the routes").click();
  await shows(page, /planning +no model/);
});

test("with no project, settings are the user's own", BROWSER, async (t) => {
  const page = await view(t, env.HOME);
  await go(page, "Settings");
  await type(page, "Commits of history", "77");
  await shows(page, "Saved in");
  assert.match(readFileSync(join(env.HOME, ".graphflow.config.json"), "utf8"), /77/);
});

test("another origin or Host can neither read nor change anything", BROWSER, async (t) => {
  const root = shop();
  const { port, token } = await serve(t, root, ["ui", "--no-open"]);
  const body = JSON.stringify({ op: "addLesson", text: "planted", about: [] });
  const status = async (headers, sent = body, method = "POST", path = "/api") => (await once(request({ host: "127.0.0.1", port, path, method, headers }).end(sent), "response"))[0].resume().statusCode;
  const own = { Authorization: `Bearer ${token}` };
  assert.equal(await status({}, "", "GET", "/"), 200);
  assert.equal(await status({}), 401);
  assert.equal(await status({ Authorization: "Bearer wrong" }), 401);
  assert.equal(await status({ ...own, Host: `example.com:${port}` }), 403);
  for (const Origin of ["http://example.com", "null", "http://127.0.0.1:1"]) assert.equal(await status({ ...own, Origin }), 403);
  assert.equal(await status(own, "{"), 400);
  assert.equal(await status({ ...own, "Content-Length": 2_200_000, Connection: "close" }), 413);
  assert.equal(await status(own, JSON.stringify({ op: "source", id: "../outside.py" })), 422);
  assert.equal(await status(own, JSON.stringify({ op: "saveSetting", key: "providers.openai.baseUrl", value: "http://example.com" })), 422);

  const other = createServer((_, response) => response.end()).listen(0, "127.0.0.1");
  t.after(() => other.close());
  const page = await openPage(t);
  await page.goto(`http://127.0.0.1:${other.address().port}`);
  const tried = ([url, init]) => fetch(url, init).then(({ status }) => status, () => "blocked");
  assert.equal(await page.evaluate(tried, [`http://127.0.0.1:${port}/api`, { method: "POST", headers: own, body }]), "blocked");
  assert.equal(graphflow(root, "lessons", "list").total, 0);
  assert.equal(await status(own), 200);
  assert.equal(graphflow(root, "lessons", "list").total, 1);
});
