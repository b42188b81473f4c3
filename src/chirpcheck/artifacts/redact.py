"""Command lines without their secrets, and errors without their paths.

A shell expands $TOKEN before Nextflow sees it, and nothing marks the result as a secret. So a value is kept only
where its option is known to be harmless.
"""

import re

HIDDEN = "<hidden>"
HARMLESS = frozenset(
    {"run", "--campaign", "--outdir", "--batch_size", "--sample", "-profile", "-resume", "-name", "-r", "-revision"}
    | {"--cache", "--commit", "--clean_room"}
    | {"-c", "-config", "-params-file", "-w", "-work-dir", "-log", "-ansi-log", "-qs", "-queue-size"}
)
WORD = re.compile(r"""(?:'[^']*'|"[^"]*"|\S)+""")
OPTION = re.compile(r"(--?[a-z][a-z_-]{0,30}|-(?:e|env|process|executor)\.[\w.]+|-D[\w.]+)(?:=(.*))?", re.DOTALL)
URL_CREDENTIALS = re.compile(r"(?<=://)[^/\s]*@")
URL_QUERY = re.compile(r"(://[^\s?]*\?)\S+")
FOLDERS = re.compile(r"""(?<=')/[^']*/|(?<![\w./)\]-])/(?:[^\s/'"]+/)+""")


def redact_command(command: str) -> str:
    kept = []
    harmless = True
    for word in WORD.findall(command):
        if option := OPTION.fullmatch(word.strip("'\"")):
            name, value = option.groups()
            harmless = name in HARMLESS
            kept.append(word if harmless or value is None else f"{name}={HIDDEN}")
        else:
            harmless = word == "run" or (harmless and not word.lstrip("'\"").startswith("-"))
            kept.append(word if harmless else HIDDEN)
    return redact_addresses(" ".join(kept))


def redact_addresses(text: str) -> str:
    return URL_QUERY.sub(rf"\1{HIDDEN}", URL_CREDENTIALS.sub(f"{HIDDEN}@", text))


def redact_paths(text: str) -> str:
    """An absolute path keeps only its last name."""
    return FOLDERS.sub(f"{HIDDEN}/", text)
