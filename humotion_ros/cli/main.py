"""Skeletons, activities, gestures and gait, from a depth camera or body-worn IMUs."""

import argparse
import sys
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path

from humotion_ros.errors import InputError
from humotion_ros.one_core import use_one_core


def _parser() -> argparse.ArgumentParser:
    """Each file beside this one is a command, and train_gait.py is `humotion train gait`."""
    parser = argparse.ArgumentParser(prog="humotion", description=__doc__)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    train = commands.add_parser("train", help="Learn activities, gestures or gaits from recordings.")
    kinds = train.add_subparsers(required=True, metavar="KIND")
    for name in sorted({file.stem for file in Path(__file__).parent.glob("[a-z]*.py")} - {"main"}):
        module = import_module(f"humotion_ros.cli.{name}")
        text = module.__doc__ or ""
        command = (kinds if name.startswith("train_") else commands).add_parser(
            name.removeprefix("train_"),
            help=text.splitlines()[0],
            description=text,
            formatter_class=argparse.RawDescriptionHelpFormatter,
        )
        module.add_arguments(command)
        command.set_defaults(execute=module.execute)
    return parser


def main(arguments: Sequence[str] | None = None) -> int:
    use_one_core()
    try:
        options = _parser().parse_args(arguments)
        return int(options.execute(options))
    except (InputError, OSError) as error:
        print(f"humotion: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
