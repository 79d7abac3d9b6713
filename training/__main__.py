"""python -m training art | generate | fit | export. docs/detector.md says how the shipped files were made."""

import argparse
from pathlib import Path

from training import art, examples

_SHIPPED = Path(__file__).parents[1] / "src/agentd/perception/models"


def main() -> None:
    options = _parser().parse_args()
    if options.command == "art":
        art.fetch(options.folder)
        art.render(options.folder)
    elif options.command == "generate":
        examples.generate(options.folder, options.network, options.count, options.seed)
    elif options.command == "fit":
        from training.fit import fit

        fit(options.folder, options.network, options.steps, options.seed, options.rate)
    else:
        from training.export import export

        export(options.folder, options.network, options.to)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("python -m training")
    parser.add_argument(
        "--folder", type=Path, default=Path("training/work"), help="for art, examples and weights"
    )
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser("art", help="fetch and render the icons and fonts")
    generate = commands.add_parser("generate", help="add a set of examples")
    fit = commands.add_parser("fit", help="train one round; the same command takes up a stopped round")
    export = commands.add_parser("export", help="write the ONNX file")
    for command in (generate, fit, export):
        command.add_argument("network", choices=["finder", "namer", "spotter"])
    generate.add_argument("count", type=int)
    fit.add_argument("steps", type=int)
    fit.add_argument("--rate", type=float, default=0.003)
    export.add_argument("--to", type=Path, default=_SHIPPED)
    for command in (generate, fit):
        command.add_argument("--seed", type=int, default=1)
    return parser


if __name__ == "__main__":
    main()
