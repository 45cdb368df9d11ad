"""Rewrite the files that repeat what the code defines. A test fails when one of them is out of date."""

import json
import re
import textwrap
from dataclasses import fields
from pathlib import Path

from humotion_ros.body.model import lengths_for
from humotion_ros.body.urdf import urdf
from humotion_ros.nodes.arguments import ARGUMENTS
from humotion_ros.nodes.topics import CATALOGUE
from humotion_ros.settings import Settings, valid_values

ROOT = Path(__file__).parents[1]


def _config() -> str:
    lines = [
        "# Every setting, at its default. Copy this file and pass it as config:=PATH.",
        "/**:",
        "  ros__parameters:",
    ]
    for setting in fields(Settings):
        text = setting.metadata["text"] + f" ({valid_values(setting)})" * bool(valid_values(setting))
        lines += textwrap.wrap(text, 110, initial_indent="    # ", subsequent_indent="    # ")
        lines.append(f"    {setting.name}: {json.dumps(setting.default)}")
    return "\n".join(lines) + "\n"


def _reference(page: str) -> str:
    settings = {setting.name: setting for setting in fields(Settings)}
    tables = {
        "Argument": [f"| `{name}` | {text} |" for name, text in ARGUMENTS.items() if name not in settings],
        "Setting": [
            f"| `{name}` | `{json.dumps(s.default)}` | {valid_values(s)} "
            f"| {next(iter(s.metadata['nodes']), 'offline')} | {s.metadata['text']} |"
            for name, s in settings.items()
        ],
        **{title: [f"| `{n}` | `{kind}` | {text} |" for n, kind, text in rows] for title, rows in CATALOGUE.items()},
    }
    for title, rows in tables.items():
        page = re.sub(rf"(\| {title} \|.*\n\|-.*\n)(\|.*\n)*", lambda m, rows=rows: m[1] + "\n".join(rows) + "\n", page)
    return page


def generated() -> dict[Path, str]:
    reference = ROOT / "docs" / "reference.md"
    return {
        ROOT / "config" / "tracking.yaml": _config(),
        ROOT / "urdf" / "human.urdf": urdf("alice", lengths_for(1.72)),
        reference: _reference(reference.read_text()),
    }


if __name__ == "__main__":
    for path, text in generated().items():
        path.write_text(text)
