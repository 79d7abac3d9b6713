"""`agentd models`."""

import json
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any

import typer

from agentd.cli.configs import Json
from agentd.errors import UsageError
from agentd.run.narrator import say

if TYPE_CHECKING:
    from agentd.inference.presets import Files, Preset

app = typer.Typer(help="List, download and remove models.", no_args_is_help=True)


@app.command("list")
def list_models(as_json: Json = False) -> None:
    """Show the built-in presets, with their size and licence. Opens no connection."""
    from agentd.inference.imagetext import files as sight
    from agentd.inference.presets import default_name, load_preset, preset_names
    from agentd.texttable import text_table

    default = default_name()
    rows = sorted(
        (_facts(load_preset(name), default) for name in preset_names()), key=lambda r: r["download_mb"]
    )
    if as_json:
        say(json.dumps(rows, indent=2))
        return
    table = [("  MODEL", "DOWNLOAD", "MEMORY", "LICENCE", "STATE")]
    for row in rows:
        name = f"{'*' if row['default'] else ' '} {row['name']}"
        state = row["state"] + ("" if row["fits"] else "; does not fit")
        table.append((name, f"{row['download_mb']:,} MB", f"{row['memory_mb']:,} MB", row["licence"], state))
    say(text_table(table, "<>><<"))
    say("\n* is the default on this computer. Choose another with --model, or under [models] in a config.")
    say(
        f"With each of them, '{sight.NAME}' finds things by their look: {sight.SIZE_MB} MB, {sight.LICENCE}, "
        f"{'here' if sight.is_here() else 'fetched on first need'}."
    )


@app.command()
def pull(names: Annotated[list[str] | None, typer.Argument(metavar="[MODEL]...")] = None) -> None:
    """Download models, or the default one, so that a run needs no connection. Repairs damaged files."""
    from agentd.inference import embeddings, hub
    from agentd.inference.imagetext import files as sight
    from agentd.inference.presets import AUTO, load_preset
    from agentd.inference.weights import provide_weights

    presets = [load_preset(name) for name in names or [AUTO] if name.casefold() != sight.NAME]
    for preset in presets:
        if preset.server:
            say(f"There is nothing to download for a model that runs at {preset.server.url}.")
            continue
        weights = provide_weights(preset, repair=True)
        paths = "".join(f"\n  {path}" for path in (weights.model, weights.projector) if path)
        say(f"'{preset.name}' is here:{paths}")
    hub.fetch(embeddings.REPOSITORY, embeddings.FILES, embeddings.LICENCE, repair=True)
    if len(presets) < len(names) if names else not sight.is_switched_off():
        say(f"'{sight.NAME}' is here:\n  {sight.provide(repair=True).words.parent}")


@app.command()
def remove(names: Annotated[list[str], typer.Argument(metavar="MODEL...")]) -> None:
    """Delete what was downloaded for these models."""
    from agentd.inference.hub import MEGABYTE
    from agentd.inference.imagetext import files as sight
    from agentd.inference.presets import load_preset
    from agentd.inference.weights import remove_weights

    presets = [load_preset(name) for name in names if name.casefold() != sight.NAME]
    removals = {preset.name: partial(remove_weights, _from_the_hub(preset)) for preset in presets}
    for name, removal in (
        removals | ({sight.NAME: sight.remove} if len(presets) < len(names) else {})
    ).items():
        if freed := removal():
            say(f"Removed '{name}', which frees {freed / MEGABYTE:,.0f} MB.")
        else:
            say(f"'{name}' is not here.")


def _from_the_hub(preset: "Preset") -> "Files":
    if preset.server or not preset.files.repository:
        owner = f"the server at {preset.server.url}" if preset.server else "you"
        raise UsageError(f"That model's files belong to {owner}. agentd removes only what it downloaded.")
    return preset.files


def _facts(preset: "Preset", default: str) -> dict[str, Any]:
    from agentd.inference.fitting import needed_mb, shortage
    from agentd.inference.presets import TINY
    from agentd.inference.weights import downloaded, is_here

    files = _from_the_hub(preset)
    return {
        "name": preset.name,
        "repository": files.repository,
        "licence": files.licence,
        "download_mb": files.size_mb,
        "memory_mb": needed_mb(preset),
        "state": "here" if is_here(files) else "partly here" if downloaded(files) else "not here",
        "fits": preset.name == TINY or shortage(preset) is None,
        "default": preset.name == default,
    }
