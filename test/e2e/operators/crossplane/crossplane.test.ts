// One file to vitest, so that one worker starts the sandbox. The traps are those of docs/crossplane.md.

import "./resources.ts";
import "./composites.ts";
import "./diagnosis.ts";
import "./catalog.ts";
import "./bulk.ts";
import "./long-stream.ts";
