"""The checks behind docs/evidence.md. Each module runs as a command, with `python -m`."""

from pathlib import Path

SCENARIOS = Path(__file__).parents[2] / "scenarios"


def print_figures(figures: dict[str, float]) -> None:
    for name, value in figures.items():
        print(f"{name}: {value:.4g}")
