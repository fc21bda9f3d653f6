#!/usr/bin/env node
require("../dist/svcat.cjs").run("svcat", __dirname);
