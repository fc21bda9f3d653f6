import { compareText } from "../base/words.ts";

// The broker chooses the keys. One that lands on a name like these could run code, or is not read back as set.
const reservedNames = new Set(
  `ARGC BROWSER CDPATH CLASSPATH COLUMNS DIRSTACK EDITOR EGID ENV EPOCHREALTIME EPOCHSECONDS ERRNO EUID FCEDIT
  FIGNORE FPATH FUNCNAME FUNCNEST GID GLOBIGNORE GROUPS HOME IFS INPUTRC KEYBOARD_HACK KEYTIMEOUT KUBECONFIG LANG
  LINENO LINES LISTMAX MAIL MAILCHECK MAILPATH MANPATH MODULE_PATH NULLCMD OLDPWD OPTARG OPTIND PAGER PATH
  PIPESTATUS POSIXLY_CORRECT PPID PSVAR PWD RANDOM READNULLCMD SAVEHIST SECONDS SHELL SHELLOPTS SHLVL SRANDOM
  TERM TERMINFO TMOUT TMPDIR TTYIDLE UID USERNAME VISUAL WATCH ZDOTDIR
  JAVA_TOOL_OPTIONS _JAVA_OPTIONS NODE_OPTIONS NODE_PATH PERL5LIB PERL5OPT RUBYLIB RUBYOPT
  _ argv cdpath commands fignore fpath functions aliases history histchars mailpath manpath module_path options
  parameters path pipestatus prompt psvar signals status watch`.split(/\s+/),
);
const reservedPatterns =
  /^(?:BASH|ZSH_|zsh_|HIST(?:CMD|CHARS|FILE|SIZE)|LD_|DYLD_|LC_|GIT_|PYTHON|R?PS\d|[RS]?PROMPT|TRY_BLOCK_)|^(?:https?|all|no)_proxy$|^(?:HTTPS?|ALL|NO)_PROXY$/;

/** A distinct variable for each key. */
export function variableNames(keys: string[]): Map<string, string> {
  const names = new Map<string, string>();
  const taken = new Set<string>();
  // A key that needs no change keeps its name, whatever else would like it.
  const unchanged = (key: string): number => Number(preferredName(key) === key);
  for (const key of keys.toSorted((a, b) => unchanged(b) - unchanged(a) || compareText(a, b))) {
    const preferred = preferredName(key);
    let name = preferred;
    for (let copy = 2; taken.has(name); copy++) name = `${preferred}_${copy}`;
    taken.add(name);
    names.set(key, name);
  }
  return names;
}

function preferredName(key: string): string {
  const name = key.replace(/\W/g, "_").replace(/^(?=\d|$)/, "_");
  return reservedNames.has(name) || reservedPatterns.test(name) ? `SECRET_${name}` : name;
}
