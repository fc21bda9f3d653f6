// Installs the sandbox's programs ahead of their use: prefetch.ts [KUBERNETES_VERSION]
import { findPrograms, WITHOUT_CONTROLLER_MANAGER } from "./cluster/programs.ts";

try {
  const { controllerManager } = await findPrograms(process.argv[2]);
  if (!controllerManager) console.error(`warning: ${WITHOUT_CONTROLLER_MANAGER}`);
} catch (error) {
  console.error(`error: ${(error as Error).message}`);
  process.exitCode = 1;
}
