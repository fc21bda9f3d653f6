export type Comparison = "==" | "!=" | "<" | "<=" | ">" | ">=";

export type Step =
  | { type: "field"; name: string }
  | { type: "children" }
  | { type: "descendants" }
  | { type: "index"; index: number }
  | { type: "slice"; start: number | undefined; end: number | undefined; stride: number }
  | { type: "union"; paths: Path[] }
  | { type: "filter"; left: Path; test?: { comparison: Comparison; right: Path } }
  | { type: "literal"; value: string | number | boolean };

export type Path = Step[];

export type Part =
  | { type: "text"; text: string }
  | { type: "path"; path: Path }
  | { type: "range"; path: Path; body: Template };

export type Template = Part[];
