import pytest

from agentd.errors import UsageError
from agentd.inference.presets import load_preset


@pytest.fixture
def load(tmp_path):
    def write_and_load(text):
        path = tmp_path / "mine.toml"
        path.write_text(text)
        return load_preset(str(path))

    return write_and_load


def test_a_shipped_preset_loads_in_any_case():
    preset = load_preset("TiNy")
    assert (preset.name, preset.shortlist, preset.vision, preset.marked_image) == ("tiny", 5, True, False)


def test_an_unknown_name_lists_the_presets():
    with pytest.raises(UsageError, match=r"Did you mean 'tiny'\? The built-in presets are: .*tiny"):
        load_preset("tinny")


def test_a_missing_file_and_a_bare_gguf_are_explained(tmp_path):
    with pytest.raises(UsageError, match="Cannot read"):
        load_preset(str(tmp_path / "absent.toml"))
    with pytest.raises(UsageError, match="Write a preset file"):
        load_preset("model.gguf")


def test_a_base_gives_what_the_file_leaves_out(load):
    preset = load(
        'format = 1\nBase = "Tiny"\nShortlist = "all"\n[coordinates]\nscale = "pixels"\norder = "yx"'
    )
    assert (preset.name, preset.shortlist) == ("mine", None)
    assert (preset.coordinates.scale, preset.coordinates.order) == ("pixels", "yx")
    assert (preset.files, preset.chat) == (load_preset("tiny").files, load_preset("tiny").chat)


def test_local_files_are_relative_to_the_preset(load, tmp_path):
    preset = load('format = 1\n[files]\nmodel = "weights/a.gguf"')
    assert preset.files.model == str(tmp_path.resolve() / "weights" / "a.gguf")
    assert not preset.vision


def test_hub_files_keep_their_names(load):
    preset = load('format = 1\n[files]\nmodel = "a.gguf"\nprojector = "b.gguf"\nrepository = "some/one"')
    assert (preset.files.model, preset.files.projector, preset.vision) == ("a.gguf", "b.gguf", True)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('base = "tiny"', "format: this is required"),
        ('format = 2\nbase = "tiny"', "format: input should be 1"),
        ("format = 1", "files: this is required"),
        ('format = 1\nbase = "huge"', "no model preset 'huge'"),
        ('format = 1\nbase = "tiny"\nshortlst = 3', "Did you mean 'shortlist'"),
        ('format = 1\nbase = "tiny"\nshortlist = 0', "shortlist: "),
        ('format = 1\nbase = "tiny"\ncoordinates.scale = 7', "coordinates.scale: "),
        ('format = 1\nbase = "tiny"\n[files]', "name the GGUF file"),
        ('format = 1\nserver.url = "localhost"', "server.url: write an address"),
        ('format = 1\nbase = "qwen3-vl-4b"\ncoordinates.scale = "pixels"', "fixed `image_size`"),
        ("format = 1\nfiles.convert = true", "takes a `repository`"),
        ('format = 1\nfiles.projector = "b.gguf"', "name the GGUF file"),
        ('format = 1\nfiles = { repository = "a/b", model = "../c.gguf" }', "inside the repository"),
        ('format = 1\nmarked_image = true\nfiles.model = "a.gguf"', "needs a model that sees"),
    ],
)
def test_a_bad_file_gets_the_cause(load, text, message):
    with pytest.raises(UsageError, match=message):
        load(text)
