import { execFileSync } from "node:child_process";
import { parseEnv } from "node:util";
import fc from "fast-check";
import { expect, test } from "vitest";
import { renderCredentials } from "../../src/render/credentials.ts";
import { variableNames } from "../../src/render/variable-names.ts";
import { canRun, shellPath } from "../support/shells.ts";

const piece = fc.constantFrom(
  ..."a 1'\"\\$`!#%=~*;\n\r\t\x01\x1b\x7f\x9b\u202e\ufeffé😀",
  "$(exit 1)",
  "\\n",
);
const texts = fc
  .sample(fc.string({ unit: piece }), { seed: 1, numRuns: 200 })
  .map((text) => Buffer.from(text));
const binary = fc
  .sample(fc.uint8Array({ min: 1 }), { seed: 1, numRuns: 40 })
  .map((bytes) => Buffer.from(bytes));
const keyed = (values) => Object.fromEntries(values.map((value, index) => [`key${index}`, value]));

function readBack(shell: string, script: string, names: string[]): string[] {
  const input = `set -e\n${script}printf '%s\\0' ${names.map((name) => `"$${name}"`).join(" ")}`;
  return execFileSync(shell, { input, env: {}, stdio: "pipe" }).toString("latin1").split("\0").slice(0, -1);
}

test.each(["sh", "bash", "zsh"].filter(canRun))(
  "%s reads back every value of -o env, byte for byte",
  async (shell) => {
    const data = keyed([...texts, ...binary]);
    const script = renderCredentials(data, "env");
    expect(script).not.toMatch(/(?!\n)[\p{Cc}\p{Bidi_Control}]/u);
    const expected = [...texts, ...binary].map((value) => value.toString("latin1"));
    expect(readBack(await shellPath(shell), script, Object.keys(data))).toEqual(expected);
  },
);

test.each(["bash", "zsh"].filter(canRun))(
  "no key lands on a variable that is special to %s",
  async (shell) => {
    const program = await shellPath(shell);
    const list = shell === "bash" ? "compgen -v" : `print -l \${(k)parameters[(R)*special*]}`;
    const keys = execFileSync(program, ["-c", list], { encoding: "utf8", env: {}, stdio: "pipe" })
      .trim()
      .split("\n");
    const script = renderCredentials(Object.fromEntries(keys.map((key) => [key, Buffer.from("a b")])), "env");
    const names = [...variableNames(keys).values()];
    expect(readBack(program, script, names)).toEqual(keys.map(() => "a b"));
  },
);

test("what -o dotenv accepts, a shell and Node's reader both read back", () => {
  const accepted = texts.filter((value) => {
    try {
      return renderCredentials({ value }, "dotenv");
    } catch (error) {
      expect(error.advice).toEqual([{ say: "-o env can carry it." }]);
      return false;
    }
  });
  expect(accepted.length).toBeGreaterThan(50);
  const data = keyed(accepted);
  const file = renderCredentials(data, "dotenv");
  expect(readBack("sh", file, Object.keys(data))).toEqual(accepted.map((value) => value.toString("latin1")));
  expect({ ...parseEnv(file) }).toEqual(keyed(accepted.map(String)));
});

test("-o json keeps keys and values", () => {
  const data = { ...keyed(texts), "tls.crt": Buffer.from("\0") };
  expect(JSON.parse(renderCredentials(data, "json"))).toEqual({
    ...keyed(texts.map(String)),
    "tls.crt": "\0",
  });
});

test("names are valid and distinct, and a key that is a valid name keeps it", () => {
  const keys = ["db-host", "db.host", "db_host", "db_host_2", "2fa", "PATH", "LD_PRELOAD", "password"];
  expect(Object.fromEntries(variableNames(keys))).toEqual({
    "db-host": "db_host_3",
    "db.host": "db_host_4",
    db_host: "db_host",
    db_host_2: "db_host_2",
    "2fa": "_2fa",
    PATH: "SECRET_PATH",
    LD_PRELOAD: "SECRET_LD_PRELOAD",
    password: "password",
  });
});

test.each([
  ["env", "hunter2\0", "holds a NUL byte, which no variable can"],
  ["json", "hunter2\xff", "is not UTF-8 text"],
  ["dotenv", "hunter2\r", "holds a control character"],
] as const)("-o %s refuses what it cannot carry, without showing it", (format, value, problem) => {
  expect(() => renderCredentials({ key: Buffer.from(value, "latin1") }, format)).toThrow(
    expect.objectContaining({ message: `-o ${format} cannot carry the value of "key": it ${problem}` }),
  );
});
