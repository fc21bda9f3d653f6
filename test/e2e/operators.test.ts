// One file, so that one sandbox serves them all.

import { afterAll } from "vitest";
import { stopSandbox } from "./operators/fixtures.ts";
import "./operators/cf.ts";
import "./operators/btp.ts";
import "./operators/rabbitmq.ts";
import "./operators/letting-go.ts";
import "./operators/together.ts";

afterAll(stopSandbox);
