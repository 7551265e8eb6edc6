"""The `skewcast` command."""

import argparse
import sys
from collections.abc import Sequence

from skewcast import __version__
from skewcast.errors import SkewcastError


def main(arguments: Sequence[str] | None = None) -> int:
    arguments = list(sys.argv[1:] if arguments is None else arguments)
    try:
        if arguments[:1] == ["run"]:
            from skewcast.pipeline.launcher import run

            run(arguments[1:])
        _parser().parse_args(arguments)
    except SkewcastError as error:
        print(f"skewcast: {error}", file=sys.stderr)
        return 2
    return 0


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="skewcast")
    parser.add_argument("--version", action="version", version=f"skewcast {__version__}")
    commands = parser.add_subparsers(required=True)
    commands.add_parser("run", help="run the bundled workflow here; takes Snakemake's arguments")
    return parser
