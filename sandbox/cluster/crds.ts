import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { load } from "js-yaml";
import { type Api, ignore } from "../api/client.ts";
import type { Kind } from "../api/kinds.ts";
import type { Json } from "../http.ts";
import { eventually } from "../waiting.ts";

/** Optional reference material beside the checkout: upstream's CRDs, and recordings of its controller. */
export const REFERENCE =
  process.env.SVCAT_REFERENCE || fileURLToPath(new URL("../../../shared", import.meta.url));

/** One operator's CRDs: upstream's, from `crds/<folder>` of the reference material, or else made from `kinds`. */
export interface CrdSet {
  folder?: string;
  kinds: (Kind & { spec?: Json; status?: Json; columns?: Json[]; categories?: string[] })[];
}

/** The schema of an object that keeps whatever else it is given. */
export function openObject(properties: Json = {}, required: string[] = []): Json {
  return { type: "object", "x-kubernetes-preserve-unknown-fields": true, properties, required };
}

export async function installCrds(api: Api, set: CrdSet): Promise<void> {
  await Promise.all(
    definitions(set).map(async (definition) => {
      const { metadata, spec } = definition;
      await api.create("customResourceDefinition", definition).catch(ignore(409));
      const { name: version } = spec.versions.find(({ storage }: Json) => storage);
      const isListed = ({ name }: Json): boolean => name === spec.names.plural;
      await eventually(`${metadata.name} to be served`, async () => {
        const served = await api.request("GET", `/apis/${spec.group}/${version}`).catch(ignore(404, 503));
        return served?.resources.some(isListed);
      });
    }),
  );
}

function definitions({ folder, kinds }: CrdSet): Json[] {
  const upstream = folder && join(REFERENCE, "crds", folder);
  if (!upstream || !existsSync(upstream)) return kinds.map(minimalDefinition);
  return readdirSync(upstream).map((file) => load(readFileSync(join(upstream, file), "utf8")) as Json);
}

function minimalDefinition(entry: CrdSet["kinds"][number]): Json {
  const { apiVersion, kind, plural, namespaced, spec = openObject(), status = openObject() } = entry;
  const [group, version] = apiVersion.split("/");
  const schema = { openAPIV3Schema: { type: "object", properties: { spec, status } } };
  return {
    metadata: {
      name: `${plural}.${group}`,
      // Service Catalog finds its CRDs by this label, and a group under k8s.io needs the annotation.
      labels: { svcat: "true" },
      annotations: { "api-approved.kubernetes.io": "unapproved" },
    },
    spec: {
      group,
      scope: namespaced ? "Namespaced" : "Cluster",
      names: { kind, plural, categories: entry.categories },
      versions: [
        {
          name: version,
          served: true,
          storage: true,
          subresources: { status: {} },
          schema,
          additionalPrinterColumns: entry.columns,
        },
      ],
    },
  };
}
