import type { Api } from "../api/client.ts";
import { CATALOG_KINDS, kindOf } from "../api/kinds.ts";
import { startReflector } from "../api/reflector.ts";
import type { Json } from "../http.ts";
import { eventually } from "../waiting.ts";

export function keyOf(kind: string, namespace: string | undefined, name: string): string {
  return `${kind}/${kindOf(kind).namespaced ? namespace : ""}/${name}`;
}

const keyOfObject = ({ kind, metadata }: Json): string => keyOf(kind, metadata.namespace, metadata.name);
const versionOf = (object: Json | undefined): number => Number(object?.metadata.resourceVersion);

/** The controller's copy of every Service Catalog object, kept current by watches. */
export class Store {
  readonly objects = new Map<string, Json>();
  private readonly watching = new AbortController();

  constructor(
    private readonly api: Api,
    private readonly onChange: (key: string, object: Json) => void,
  ) {}

  async start(): Promise<void> {
    await Promise.all(CATALOG_KINDS.map(({ kind }) => this.follow(kind)));
  }

  stop(): void {
    this.watching.abort();
  }

  get(kind: string, namespace: string | undefined, name: string): Json | undefined {
    return this.objects.get(keyOf(kind, namespace, name));
  }

  list(kind: string, namespace?: string): Json[] {
    const prefix = namespace ? keyOf(kind, namespace, "") : `${kind}/`;
    return [...this.objects].filter(([key]) => key.startsWith(prefix)).map(([, object]) => object);
  }

  /** The stored version of an object that was read earlier. */
  latest(object: Json): Json | undefined {
    return this.objects.get(keyOfObject(object));
  }

  /** Takes in the result of our own write, so that the next step need not wait for the watch. */
  wrote(object: Json): Json {
    if (versionOf(object) > versionOf(this.latest(object))) this.put(structuredClone(object));
    return object;
  }

  /** Waits until the watches have delivered every write made so far. */
  async catchUp(kinds = CATALOG_KINDS.map(({ kind }) => kind)): Promise<void> {
    const isCurrent = async (kind: string): Promise<boolean> => {
      const live = await this.api.list(kind, { allNamespaces: true });
      const isKnown = (object: Json): boolean => versionOf(this.latest(object)) >= versionOf(object);
      return live.length === this.list(kind).length && live.every(isKnown);
    };
    await Promise.all(kinds.map((kind) => eventually(`the watch on ${kind}`, () => isCurrent(kind))));
  }

  private follow(kind: string): Promise<void> {
    const listed = (objects: Json[]): void => {
      for (const object of this.list(kind)) this.objects.delete(keyOfObject(object));
      for (const object of objects) this.put(object);
    };
    const changed = (type: string, object: Json): void => {
      if (type === "DELETED") {
        this.objects.delete(keyOfObject(object));
        this.onChange(keyOfObject(object), object);
      } else if (!(versionOf(object) <= versionOf(this.latest(object)))) this.put(object);
    };
    return startReflector(this.api, kind, this.watching.signal, { listed, changed });
  }

  private put(object: Json): void {
    this.objects.set(keyOfObject(object), object);
    this.onChange(keyOfObject(object), object);
  }
}
