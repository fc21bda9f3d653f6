// One file, so that one sandbox serves them all.

import { afterAll } from "vitest";
import { stopSandbox } from "./fixtures.ts";
import "./cf.ts";
import "./btp.ts";
import "./rabbitmq.ts";
import "./letting-go.ts";
import "./together.ts";

afterAll(stopSandbox);
