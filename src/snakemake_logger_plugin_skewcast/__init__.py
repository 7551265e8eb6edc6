"""`--logger skewcast`: a progress bar, failures in full, and the findings at the end.

Snakemake finds a plugin by its package's name, so this stands beside the library. It imports
every plugin at its start, before the Snakefile has put a checkout's own library on the path. So
nothing here imports skewcast.
"""

import logging
import os
import re
from pathlib import Path

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn
from rich.text import Text
from snakemake_interface_logger_plugins.base import LogHandlerBase
from snakemake_interface_logger_plugins.common import LogEvent

_LOGS_ARE_SHOWN = "SKEWCAST_LOGS_ARE_SHOWN"
_ENDINGS = ("Nothing to be done", "Complete log", "Terminating processes", "Will exit after")


class LogHandler(LogHandlerBase):
    writes_to_stream = True
    writes_to_file = False
    has_filter = True
    has_formatter = False
    needs_rulegraph = False

    def __post_init__(self) -> None:
        os.environ[_LOGS_ARE_SHOWN] = "1"
        self._console = Console(stderr=True)
        columns = "Jobs", BarColumn(), MofNCompleteColumn(), TimeElapsedColumn()
        self._progress = Progress(*columns, console=self._console, refresh_per_second=2)
        self._bar = self._progress.add_task("")
        self._logs: dict[int, list[str]] = {}
        self._pages: list[Path] = []
        self._endings: list[str] = []
        self._failures: set[int] = set()

    def emit(self, record: logging.LogRecord) -> None:
        fields = vars(record)
        message = record.getMessage()
        if fields.get("event") == LogEvent.RUN_INFO and fields.get("stats"):
            self._progress.update(self._bar, total=fields["stats"]["total"])
            self._progress.start()
        elif fields.get("event") == LogEvent.JOB_INFO:
            self._logs[fields["jobid"]] = fields["log"]
            self._pages += [Path(path) for path in fields["output"] if path.endswith(".html")]
        elif fields.get("event") == LogEvent.JOB_FINISHED:
            self._progress.advance(self._bar)
            for log in self._logs.pop(fields["job_id"], []):
                self._say("\n".join(re.findall("^skewcast: .*", _text_of(Path(log)), re.MULTILINE)))
        elif fields.get("event") == LogEvent.JOB_ERROR:
            if fields["jobid"] not in self._failures:  # Snakemake repeats them at the end.
                self._failures.add(fields["jobid"])
                self._say(f"{fields['rule_name']} failed. {fields['rule_msg'] or ''}", "bold red")
                for log in fields["log"]:
                    self._say(f"{log}:\n{_text_of(Path(log))}")
        elif message.startswith(_ENDINGS):
            self._endings.append(message)
        # A script's exit code says nothing that its log does not.
        elif record.levelno >= logging.WARNING and "returned non-zero exit" not in message:
            self._say(message)

    def close(self) -> None:
        if self._progress.live.is_started:
            self._progress.stop()
        pages = [page for page in self._pages if page.exists()]
        for page in pages:
            if page.parent.parent == Path("results"):  # A study's page, and not a case's.
                self._say(f"\n{page.parent.name}", "bold")
                findings = _text_of(page.with_name("findings.txt")).splitlines()
                self._say("\n".join(f"- {line}" for line in findings))
        if pages:  # The page about all studies, or else each study's own.
            depth = min(len(page.parts) for page in pages)
            topmost = [str(page) for page in pages if len(page.parts) == depth]
            self._say(f"\nOpen {' and '.join(topmost)}", "bold")
        self._say("\n".join(self._endings))
        self._pages, self._endings = [], []  # Logging closes it again at exit.
        super().close()

    def _say(self, text: str, style: str = "") -> None:
        if text:
            shown = (c if c.isprintable() or c == "\n" else ascii(c)[1:-1] for c in text)
            self._console.print(Text("".join(shown), style))


def _text_of(path: Path) -> str:
    return path.read_text(encoding="utf-8", errors="replace") if path.is_file() else ""
