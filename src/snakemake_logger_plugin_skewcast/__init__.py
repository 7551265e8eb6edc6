"""The Snakemake plugin `--logger skewcast`, which shows progress, failures and findings.

Snakemake finds a plugin by the name of its package, so this package is separate from the library.
Snakemake also imports every plugin at startup, before the Snakefile has put a checkout's own
library on the import path. Nothing here may therefore import skewcast.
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
"""The variable that stops jobs from printing. It must equal the one in `skewcast.pipeline.job`."""
_ENDINGS = ("Nothing to be done", "Complete log", "Terminating processes", "Will exit after")
"""The opening words of Snakemake's closing messages, which are held back until the end."""


class LogHandler(LogHandlerBase):
    """Show a progress bar, the full log of each failed job, and the findings at the end."""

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
        # Skip the message about a script's exit code, which adds nothing to the script's log.
        elif record.levelno >= logging.WARNING and "returned non-zero exit" not in message:
            self._say(message)

    def close(self) -> None:
        if self._progress.live.is_started:
            self._progress.stop()
        pages = [page for page in self._pages if page.exists()]
        for page in pages:
            if page.parent.parent == Path("results"):  # Skip the pages of comparison cases.
                self._say(f"\n{page.parent.name}", "bold")
                findings = _text_of(page.with_name("findings.txt")).splitlines()
                self._say("\n".join(f"- {line}" for line in findings))
        if pages:  # Point to the combined page if there is one, or else to each study's page.
            depth = min(len(page.parts) for page in pages)
            topmost = [str(page) for page in pages if len(page.parts) == depth]
            self._say(f"\nOpen {' and '.join(topmost)}", "bold")
        self._say("\n".join(self._endings))
        self._pages, self._endings = [], []  # `logging` calls this method again at exit.
        super().close()

    def _say(self, text: str, style: str = "") -> None:
        """Print text, with control characters escaped so that data cannot affect the terminal."""
        if text:
            shown = (c if c.isprintable() or c == "\n" else ascii(c)[1:-1] for c in text)
            self._console.print(Text("".join(shown), style))


def _text_of(path: Path) -> str:
    return path.read_text(encoding="utf-8", errors="replace") if path.is_file() else ""
