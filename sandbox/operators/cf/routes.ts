import { randomUUID } from "node:crypto";
import type { Json } from "../../http.ts";
import { notFound } from "./errors.ts";
import { type Foundation, type Noun, nameOf, type Service } from "./foundation.ts";
import { listOfferings, listPlans } from "./marketplace.ts";

export interface Call {
  method: string;
  url: URL;
  body: Json;
}

export interface Answer {
  status: number;
  body?: unknown;
  headers?: Record<string, string>;
}

const NOUNS: Record<string, Noun> = {
  spaces: "space",
  service_instances: "instance",
  service_credential_bindings: "binding",
};

const TITLES = { space: "Space", instance: "Service instance", binding: "Service credential binding" };

/** The part of the v3 API that cf-service-operator and the CLI use, for a caller who has logged in. */
export function route(foundation: Foundation, call: Call, pageSize: number): Answer {
  const { method, url, body } = call;
  const [, , collection = "", id, part] = url.pathname.split("/");
  const noun = NOUNS[collection];
  const jobFor = (service: Service): Answer => {
    const guid = randomUUID();
    foundation.jobs.set(guid, service);
    return { status: 202, headers: { location: `${url.origin}/v3/jobs/${guid}` } };
  };
  if (collection === "jobs") return { status: 200, body: presentJob(id, foundation.jobs.get(id ?? "")) };
  if (method === "GET" && id === undefined) {
    const resources = noun ? foundation.all(noun).map(present) : fixedResources(foundation, collection, url);
    return {
      status: 200,
      body: page(
        url,
        resources.filter((each) => matches(each, url)),
        pageSize,
      ),
    };
  }
  if (!noun) throw notFound("Resource");
  if (method === "POST") {
    const created = foundation.create(noun, body);
    return noun === "space" ? { status: 201, body: present(created) } : jobFor(created);
  }

  const service = foundation.byId(noun, decodeURIComponent(id ?? ""));
  if (!service) throw notFound(TITLES[noun]);
  if (method === "DELETE") {
    foundation.delete(service);
    return jobFor(service);
  }
  if (method === "PATCH" && foundation.update(service, body)) return jobFor(service);
  if (part !== "details") return { status: 200, body: present(service) };
  if (service.last.type !== "create" || service.last.state !== "succeeded") throw notFound(TITLES[noun]);
  return { status: 200, body: { credentials: service.credentials } };
}

const JOB_STATES = { "in progress": "POLLING", succeeded: "COMPLETE", failed: "FAILED" };

function presentJob(guid: string | undefined, service: Service | undefined): Json {
  if (!service) throw notFound("Job");
  const { state, description: detail } = service.last;
  const errors = state === "failed" ? [{ code: 10009, title: "CF-UnableToPerform", detail }] : [];
  return { guid, state: JOB_STATES[state], errors, warnings: [] };
}

const toOne = (guid: string | undefined): Json => ({ data: { guid } });

function present(service: Service): Json {
  const { id: guid, noun, parent, plan, tags, metadata, last } = service;
  const common = { guid, name: nameOf(service), metadata };
  if (noun === "space") return { ...common, relationships: { organization: toOne(parent) } };
  const operated = { ...common, last_operation: last };
  return noun === "binding"
    ? { ...operated, type: "key", relationships: { service_instance: toOne(parent) } }
    : {
        ...operated,
        type: "managed",
        tags,
        relationships: { space: toOne(parent), service_plan: toOne(plan) },
      };
}

/** There is one organization, and any user that is asked for has every role. */
function fixedResources({ catalog }: Foundation, collection: string, { searchParams }: URL): Json[] {
  const resources: Record<string, Json[]> = {
    organizations: [{ guid: "org", name: "org" }],
    users: [{ guid: "user", username: searchParams.get("usernames") }],
    roles: [{ guid: "role", type: "space_developer" }],
    service_offerings: listOfferings(catalog),
    service_plans: listPlans(catalog),
  };
  if (!resources[collection]) throw notFound("Resource");
  return resources[collection];
}

function matches({ name, metadata, relationships = {} }: Json, { searchParams }: URL): boolean {
  const allows = (filter: string, value: string): boolean =>
    searchParams.get(filter)?.split(",").includes(value) ?? true;
  const [label, value] = searchParams.get("label_selector")?.split("=") ?? [];
  return (
    allows("names", name) &&
    Object.entries<Json>(relationships).every(([to, { data }]) => allows(`${to}_guids`, data.guid)) &&
    (!label || metadata.labels[label] === value)
  );
}

function page(url: URL, resources: Json[], limit: number): Json {
  const size = Math.min(limit, Number(url.searchParams.get("per_page") ?? 50));
  const number = Number(url.searchParams.get("page") ?? 1);
  const pages = Math.max(1, Math.ceil(resources.length / size));
  const link = (to: number): Json | null => {
    const target = new URL(url);
    target.searchParams.set("page", String(to));
    target.searchParams.set("per_page", String(size));
    return to >= 1 && to <= pages ? { href: target.href } : null;
  };
  return {
    pagination: {
      total_results: resources.length,
      total_pages: pages,
      first: link(1),
      last: link(pages),
      next: link(number + 1),
      previous: link(number - 1),
    },
    resources: resources.slice((number - 1) * size, number * size),
  };
}
