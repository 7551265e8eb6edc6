"""The `skewcast` command.

Exit code 1 means that an audit failed a check that the user asked for. Exit code 2 means bad input,
or a fault in skewcast.
"""

import io
import os
import sys
import traceback
from collections.abc import Sequence

from skewcast._utils.errors import COMMAND, Question, SkewcastError, printable
from skewcast.cli.arguments import parser


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the command line, and return its exit code."""
    arguments = list(sys.argv[1:] if arguments is None else arguments)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # Not every terminal has every character.
    token = COMMAND.set(["skewcast", *arguments])
    try:
        if arguments[:1] == ["run"] and {"-h", "--help"}.isdisjoint(arguments):
            from skewcast.pipeline.launcher import run

            run(arguments[1:])
        options = parser().parse_args(arguments)
        from skewcast.cli import commands  # Imported late, so that --help loads no pandas.

        return int(getattr(commands, options.command)(options))
    except BrokenPipeError:
        # The reader has gone, as after `| head`. Python would fail again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except Question as question:  # A question that came up only after the file was read.
        from skewcast.cli.files import described
        from skewcast.data.questions import refusal

        return _refuse(str(refusal([question], described(options))))
    except (SkewcastError, OSError) as error:
        return _refuse(str(error))
    except MemoryError:
        return _refuse("There is not enough memory. Keep only the rows and columns that you need.")
    except Exception as error:  # Python would exit with 1, which looks like a failed audit.
        if os.environ.get("SKEWCAST_TRACEBACK"):
            traceback.print_exc()
        advice = "This is a fault in skewcast. Set SKEWCAST_TRACEBACK=1 to see the traceback."
        return _refuse(f"{type(error).__name__}: {error}. {advice}")
    except KeyboardInterrupt:
        return 130
    finally:
        COMMAND.reset(token)


def _refuse(message: str) -> int:
    """Print an error message, and return the exit code for bad input."""
    print("skewcast:", "\n".join(map(printable, message.split("\n"))), file=sys.stderr)
    return 2
