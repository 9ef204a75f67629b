#!/usr/bin/env node
// Stands in for llama.cpp's server: its flags, its key, and /health while it loads.
const { appendFileSync, readFileSync } = require("node:fs");
const flag = (name) => process.argv[process.argv.indexOf(name) + 1];
if (readFileSync(flag("--model"), "utf8").includes("broken")) {
  console.error("llama_model_load: error loading model");
  process.exit(1);
}
appendFileSync(`${process.env.HOME}/started`, `${flag("--host")}:${flag("--port")}\n`);
let polls = 0;
require("node:http")
  .createServer((request, response) => {
    const isLoaded = request.url === "/health" ? ++polls > 2 : polls > 2;
    const hasKey = request.headers.authorization === `Bearer ${process.env.LLAMA_API_KEY}`;
    response.writeHead(!isLoaded ? 503 : hasKey ? 200 : 401, { "content-type": "application/json" });
    response.end(JSON.stringify({ choices: [{ message: { content: "Works offline." }, finish_reason: "stop" }] }));
  })
  .listen(Number(flag("--port")), flag("--host"));
