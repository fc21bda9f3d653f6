import { ack } from "./ack/index.ts";
import { aso } from "./aso/index.ts";
import { btp } from "./btp/index.ts";
import { cloudFoundry } from "./cf/index.ts";
import { configConnector } from "./config-connector/index.ts";
import { crossplane } from "./crossplane/index.ts";
import type { Operator } from "./operator.ts";
import { rabbitmq } from "./rabbitmq/index.ts";
import { serviceCatalog } from "./service-catalog/index.ts";

/** The first is asked before discovery has answered, so it is the one that most clusters have. */
export const operators: Operator[] = [
  serviceCatalog,
  cloudFoundry,
  btp,
  rabbitmq,
  crossplane,
  ack,
  configConnector,
  aso,
];
