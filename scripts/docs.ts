// Writes docs/commands.md from the commands themselves.
import { writeFileSync } from "node:fs";
import { commandReference, referencePath } from "./reference.ts";

writeFileSync(referencePath, commandReference());
