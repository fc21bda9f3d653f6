export interface Branch {
  label: string;
  branches: Branch[];
}

/** Each root on a line of its own, with its branches drawn beneath it. The lines are not yet escaped. */
export function treeLines(roots: Branch[]): string[] {
  return roots.flatMap(({ label, branches }) => [
    label,
    ...branches.flatMap((branch, index) => {
      const [fork, stem] = index === branches.length - 1 ? ["└─ ", "   "] : ["├─ ", "│  "];
      return treeLines([branch]).map((line, row) => (row === 0 ? fork : stem) + line);
    }),
  ]);
}
