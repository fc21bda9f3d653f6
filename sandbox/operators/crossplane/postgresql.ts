import { execFile } from "node:child_process";
import { writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { promisify } from "node:util";
import type { Daemon, Workspace } from "../../cluster/processes.ts";
import { freePort, LOOPBACK } from "../../http.ts";
import { Relay } from "../../relay.ts";
import { condaTool } from "../../tools.ts";
import { ADMIN, type SqlServer } from "./sql-server.ts";

const run = promisify(execFile);

/** PostgreSQL refuses to run as root, which is all that the tests' user namespace has. */
const AS_NOBODY = ["--user", "--map-user=65534", "--map-group=65534"];

const CONTENTS = `
  SELECT 'database/' || datname, oid FROM pg_database WHERE datname !~ '^(postgres|template.)$' UNION ALL
  SELECT 'role/' || rolname, oid FROM pg_roles WHERE rolname !~ '^(postgres$|pg_)'`;
/** The provider quotes names, and this file's own statements are in lower case. */
const LOSS =
  /(?:statement|execute [^:]*): (DROP|ALTER) (DATABASE|ROLE) (?:IF EXISTS )?"([^"]+)"( PASSWORD)?/g;

export async function findPostgresql(): Promise<string> {
  const named = process.env.SVCAT_POSTGRESQL;
  return named ? resolve(named) : condaTool("postgres", "postgresql");
}

/** A real PostgreSQL, which ends with the workspace. */
export class Postgresql implements SqlServer {
  private logRead = 0;

  private constructor(
    private readonly bin: string,
    private readonly port: number,
    private readonly daemon: Daemon,
    private readonly link: Relay,
  ) {}

  static async start(workspace: Workspace): Promise<Postgresql> {
    const bin = dirname(await findPostgresql());
    const [data, passwordFile] = [workspace.path("postgresql"), workspace.path("postgresql-password")];
    writeFileSync(passwordFile, ADMIN.password);
    const login = ["-U", ADMIN.username, "-A", "password", `--pwfile=${passwordFile}`];
    await run("unshare", [
      ...AS_NOBODY,
      join(bin, "initdb"),
      "-D",
      data,
      "--no-sync",
      "--no-locale",
      ...login,
    ]);
    const port = await freePort();
    const settings = [`port=${port}`, `listen_addresses=${LOOPBACK}`, "unix_socket_directories="]
      .concat("fsync=off", "log_statement=ddl", "shared_memory_type=mmap", "dynamic_shared_memory_type=mmap")
      .map((setting) => `--${setting}`);
    const daemon = workspace.run("unshare", [...AS_NOBODY, join(bin, "postgres"), "-D", data, ...settings]);
    const server = new Postgresql(bin, port, daemon, await Relay.start(`tcp://${LOOPBACK}:${port}`));
    await daemon.ready(() => server.query("select 1"));
    return server;
  }

  get login(): Record<string, string> {
    return { ...ADMIN, endpoint: LOOPBACK, port: new URL(this.link.url).port };
  }

  get delay(): number {
    return this.link.roundTrip * 4;
  }

  /** The provider connects anew for each statement, which takes about four round trips. */
  set delay(milliseconds: number) {
    this.link.roundTrip = milliseconds / 4;
  }

  async contents(): Promise<Record<string, string>> {
    const rows = (await this.query(CONTENTS)).split("\n").filter(Boolean);
    return Object.fromEntries(rows.map((row) => row.split("|")));
  }

  takeLosses(): string[] {
    const news = this.daemon.log().slice(this.logRead);
    this.logRead += news.length;
    const losses = [...news.matchAll(LOSS)]
      .filter(([, verb, , , password]) => verb === "DROP" || password)
      .map(
        ([, verb, type, name]) =>
          `${verb === "DROP" ? "drop" : "new password"} ${type?.toLowerCase()}/${name}`,
      );
    return [...new Set(losses)];
  }

  async drop(label: string): Promise<void> {
    const [type, name] = label.split("/");
    await this.query(`drop ${type} if exists "${name}"`);
  }

  async makeIndispensable(role: string): Promise<void> {
    await this.query(`create schema indispensable authorization "${role}"`);
  }

  logsIn(username: string, password: string): Promise<boolean> {
    return this.query("select 1", { username, password }).then(Boolean, () => false);
  }

  /** Leaves it empty for the next test. */
  async reset(): Promise<void> {
    this.delay = 0;
    await this.query("drop schema if exists indispensable");
    for (const label of Object.keys(await this.contents())) await this.drop(label);
    this.takeLosses();
  }

  private async query(statement: string, { username, password } = ADMIN): Promise<string> {
    const args = [
      "-XAt",
      "-h",
      LOOPBACK,
      "-p",
      String(this.port),
      "-U",
      username,
      "-c",
      statement,
      "postgres",
    ];
    return (await run(join(this.bin, "psql"), args, { env: { PGPASSWORD: password } })).stdout;
  }
}
