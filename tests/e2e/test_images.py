"""Images reach the model. The unit tests hold each API's exact form."""

import base64
import io

import pytest
from PIL import Image
from support import every_api
from support.everything import over_stdio
from support.teams import solo, with_model

PNG_IN_BASE64 = "iVBORw0KGgo"


def picture(width, height, kind="png", mode="RGB", **options):
    file = io.BytesIO()
    Image.new(mode, (width, height)).save(file, kind, **options)
    return file.getvalue()


def in_base64(content):
    return base64.b64encode(content).decode()


@pytest.mark.needs_node
@every_api
def test_an_image_in_a_result_is_sent_once(covey):
    run = covey.start(solo(over_stdio()), "--yolo")
    assert "cannot be shown" not in run.root.call("get-tiny-image")
    assert str(run.root.request.body).count(PNG_IN_BASE64) == 1
    run.conclude()


@pytest.mark.needs_node
def test_a_model_that_sees_no_images_is_told_of_it(covey):
    run = covey.start(with_model(solo(over_stdio()), capabilities={"image": False}), "--yolo")
    assert "1 image cannot be shown" in run.root.call("get-tiny-image")
    assert PNG_IN_BASE64 not in str(run.root.request.body)


FORMS = [
    {"kind": "png"},
    {"kind": "jpeg"},
    {"kind": "jpeg", "progressive": True, "icc_profile": b"\xff\xc0" * 40_000},
    {"kind": "webp"},
    {"kind": "webp", "lossless": True},
    {"kind": "webp", "mode": "RGBA"},
]


def test_read_file_shows_an_image_unless_a_provider_would_refuse_it(covey, project):
    root = covey.start(solo("filesystem", max_consecutive_tool_calls=50)).root
    for form in FORMS:
        (project / "wide").write_bytes(content := picture(8000, 3, **form))
        assert f"[image/{form['kind']}]" in root.call("read_file", path="wide")
        assert in_base64(content) in str(root.request.body)

        (project / "tall").write_bytes(content := picture(5, 8001, **form))
        assert "it has 5x8001 pixels" in root.call("read_file", path="tall")
        assert in_base64(content) not in str(root.request.body)
