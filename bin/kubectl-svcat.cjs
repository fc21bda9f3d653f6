#!/bin/sh
":" //; exec node --use-openssl-ca --no-use-bundled-ca "$0" "$@"
// sh stops above, and Node starts here. The flags spare it parsing root certificates that go unused.
require("../dist/svcat.cjs").run("kubectl svcat", __dirname);
