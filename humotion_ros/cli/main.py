"""Skeletons from a depth camera."""

import argparse
import sys
from collections.abc import Sequence

from humotion_ros.errors import InputError
from humotion_ros.one_core import use_one_core


def main(arguments: Sequence[str] | None = None) -> int:
    use_one_core()
    from humotion_ros.cli import demo, run, track

    parser = argparse.ArgumentParser(prog="humotion", description=__doc__)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for module in (run, track, demo):
        text = module.__doc__ or ""
        name = module.__name__.rpartition(".")[2]
        command = commands.add_parser(
            name, help=text.splitlines()[0], description=text, formatter_class=argparse.RawDescriptionHelpFormatter
        )
        module.add_arguments(command)
        command.set_defaults(execute=module.execute)
    options = parser.parse_args(arguments)
    try:
        return int(options.execute(options))
    except (InputError, OSError) as error:
        print(f"humotion: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
