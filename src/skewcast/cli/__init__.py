"""The `skewcast` command. Exit code 1 is a flag, on request, and 2 is bad input."""

import io
import os
import sys
import traceback
from collections.abc import Sequence

from skewcast._utils.errors import COMMAND, Question, SkewcastError, printable
from skewcast.cli.arguments import parser


def main(arguments: Sequence[str] | None = None) -> int:
    arguments = list(sys.argv[1:] if arguments is None else arguments)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # Not every terminal has every character.
    token = COMMAND.set(["skewcast", *arguments])
    try:
        if arguments[:1] == ["run"] and {"-h", "--help"}.isdisjoint(arguments):
            from skewcast.pipeline.launcher import run

            run(arguments[1:])
        options = parser().parse_args(arguments)
        from skewcast.cli import commands  # Late, so that --help needs no pandas.

        return int(getattr(commands, options.command)(options))
    except BrokenPipeError:  # As after `| head`. Python would complain again when it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except Question as question:  # One that only the result could raise.
        from skewcast.cli.files import described
        from skewcast.data.questions import refusal

        return _refuse(str(refusal([question], described(options))))
    except (SkewcastError, OSError) as error:
        return _refuse(str(error))
    except MemoryError:
        return _refuse("There is not enough memory. Keep only the rows and columns that you need.")
    except Exception as error:  # Python's own exit code, 1, would pass for a finding.
        if os.environ.get("SKEWCAST_TRACEBACK"):
            traceback.print_exc()
        advice = "This is a fault in skewcast. SKEWCAST_TRACEBACK=1 shows where."
        return _refuse(f"{type(error).__name__}: {error}. {advice}")
    except KeyboardInterrupt:
        return 130
    finally:
        COMMAND.reset(token)


def _refuse(message: str) -> int:
    print("skewcast:", "\n".join(map(printable, message.split("\n"))), file=sys.stderr)
    return 2
