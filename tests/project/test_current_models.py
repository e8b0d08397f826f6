"""The models that covey picks or suggests are on sale, and covey knows their prices.

The providers' SDKs say which models are going away. So raising their versions in tests/sdks.json
is what finds a model that has to be replaced.
"""

import json
import re

import manual
import pytest
from manual import ROOT
from support.downloads import downloaded

PRICED = set(
    re.findall(r'^\{"(.*?)", "(.*?)"', (ROOT / "src/model/price_table.inc").read_text(), re.M)
)
VENDORS = {"gpt": "openai", "claude": "anthropic", "gemini": "google"}
NAME = r"\b(?:gpt-\d|claude-(?:sonnet|opus|haiku|fable)-\d|gemini-\d)(?:[\w.-]*\w)?"


def defaults():
    """Each provider that `auto` and `covey init` can pick, with its model."""
    table = (ROOT / "src/model/providers.c").read_text()
    return re.findall(r'\{"([\w-]+)", &[^{}]*?\.auto_model = "(.*?)"', table)


def suggestions():
    """The manual and the examples suggest a model with its provider, or as a value of `model`."""
    sources = [path for path in (ROOT / "src").rglob("*.c") if path.parent.name != "apis"]
    paths = [*manual.PAGES, *manual.EXAMPLES, "examples/demo/team.yaml", "scripts/demo", *sources]
    text = "".join((ROOT / path).read_text() for path in paths if "providers.c" not in str(path))
    names = re.findall(rf"(?:openai/|anthropic/|google/|model: )({NAME})", text)
    return sorted({(VENDORS[name.partition("-")[0]], name) for name in names})


def names_in_type(path, name, quote):
    [union] = re.findall(rf"type {name} = (.*?);", (downloaded("sdks") / path).read_text(), re.S)
    return set(re.findall(rf"{quote}(.*?){quote}", union))


def names_in_sdks():
    anthropic = "@anthropic-ai/sdk/resources/messages/messages.d.ts"
    return {
        "openai": names_in_type("openai/resources/shared.d.ts", "ChatModel", "'"),
        "anthropic": names_in_type(anthropic, "Model", "'"),
        "google": names_in_type("@google/genai/dist/genai.d.ts", "Model_2", '"'),
    }


def names_with_an_announced_end():
    openai = (downloaded("sdks") / "openai/src/resources/shared.ts").read_text()
    [notice] = re.findall(
        r"Deprecated values:((?:(?!\*/).)*)\*/\nexport type ChatModel", openai, re.S
    )
    anthropic = downloaded("sdks") / "@anthropic-ai/sdk/src/internal/data/deprecated-models.ts"
    return {*re.findall(r'"(.*?)"', notice), *re.findall(r"'(.*?)':", anthropic.read_text())}


def names_on_sale(provider):
    file = {"moonshot": "moonshotai", "vercel": "vercel-ai-gateway"}.get(provider, provider)
    by_api = json.loads(
        (downloaded("sdks") / f"@earendil-works/pi-ai/dist/providers/data/{file}.json").read_text()
    )
    return {model["id"] for group in by_api.values() for model in group.values()}


# No package lists the models of these providers.
UNLISTED = {"atlascloud", "ovhcloud", "dmr"}
CHOSEN = sorted({each for each in defaults() + suggestions() if each[0] not in UNLISTED})


@pytest.mark.needs_downloads
def test_the_models_and_the_notices_are_found():
    assert len(defaults()) == 18
    assert ("anthropic", "claude-haiku-5-5") in suggestions()
    assert {"gpt-4o", "gpt-5-mini", "claude-opus-4-5"} <= names_with_an_announced_end()


@pytest.mark.parametrize(("provider", "name"), CHOSEN)
@pytest.mark.needs_downloads
def test_a_model_that_covey_picks_or_suggests_is_current_and_priced(provider, name):
    assert name in names_on_sale(provider)
    assert name in names_in_sdks().get(provider, {name})
    assert name.rpartition("/")[2] not in names_with_an_announced_end()
    # Hugging Face's price depends on the host that its router picks.
    assert (provider, name) in PRICED or provider == "huggingface"


@pytest.mark.needs_downloads
def test_every_claude_and_every_current_gpt_in_the_sdks_is_priced():
    sdks = names_in_sdks()
    for provider in ("anthropic", "openai"):
        current = sdks[provider] - names_with_an_announced_end()
        undated = {re.sub(r"-20\d\d-?\d\d-?\d\d$", "", name) for name in current}
        assert {name for name in undated if (provider, name) not in PRICED} == set()


@pytest.mark.parametrize("name", ["openai/gpt-4o", "openai/o3", "anthropic/claude-sonnet-4-0"])
def test_a_team_with_a_retired_model_loads_and_keeps_its_price(offline, tmp_path, name):
    (tmp_path / "team.yaml").write_text(f"agents: {{root: {{model: {name}}}}}")
    assert offline("check", "team.yaml").returncode == 0
    assert tuple(name.split("/")) in PRICED
