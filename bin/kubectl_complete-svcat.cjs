#!/usr/bin/env node
require("../dist/svcat.cjs").run("kubectl svcat", __dirname, ["__complete", ...process.argv.slice(2)]);
