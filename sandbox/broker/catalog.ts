import type { Json } from "../http.ts";

export const MYSQL_ID = "6f1d3c0a-52b7-4e19-9c44-0d8a7be21a01";
export const MYSQL_BASIC_ID = "b3a94e77-18c2-4d60-a5f3-7c21e09d4b02";
export const MYSQL_PREMIUM_ID = "e85c20d9-7a46-4b8e-8f17-3b6d51c9fa03";

/** A fresh copy of the demo broker's OSB catalog. The Redis IDs are not valid Kubernetes names. */
export function demoCatalog(): { services: Json[] } {
  const parameters = {
    $schema: "http://json-schema.org/draft-04/schema#",
    type: "object",
    properties: {
      location: { type: "string", enum: ["eastus", "westus"] },
      storageGB: { type: "integer", minimum: 5 },
      backup: { type: "boolean" },
      pin: { type: "string" },
    },
  };
  const mysql = {
    id: MYSQL_ID,
    name: "acme-mysql",
    description: "MySQL, run for you",
    bindable: true,
    plan_updateable: true,
    tags: ["ServiceType=mysql", "database"],
    plans: [
      {
        id: MYSQL_BASIC_ID,
        name: "basic",
        description: "A share of one server",
        free: true,
        schemas: { service_instance: { create: { parameters } } },
      },
      {
        id: MYSQL_PREMIUM_ID,
        name: "premium",
        description: "A server of your own",
        free: false,
        metadata: { costs: [{ amount: { usd: 99 }, unit: "MONTHLY" }] },
      },
    ],
  };
  const redis = {
    id: "Acme_Redis:v1",
    name: "acme-redis",
    description: "An in-memory cache",
    bindable: true,
    tags: ["redis"],
    plans: [
      { id: "Acme_Redis/Basic", name: "basic", description: "One node" },
      { id: "acme-redis-sealed", name: "nobind", description: "Gives no credentials", bindable: false },
    ],
  };
  return { services: [mysql, redis] };
}

export function demoCredentials(): Json {
  return {
    host: "db.example.test",
    port: 3306,
    "db-name": "app",
    password: "hunter2",
    tls: { modes: ["a", "b"] },
  };
}
