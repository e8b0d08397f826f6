"""Images reach the model. The unit tests hold each API's exact form."""

import base64
import io

import pytest
from PIL import Image
from support import every_api
from support.everything import over_stdio
from support.messages import call
from support.puppet import tool
from support.teams import solo, with_model

PNG_IN_BASE64 = "iVBORw0KGgo"
REPLACING = {"session_start": [{"type": "command", "command": "echo >> shot"}]}


def picture(width, height, kind="png", mode="RGB", **options):
    file = io.BytesIO()
    Image.new(mode, (width, height)).save(file, kind, **options)
    return file.getvalue()


def in_base64(content):
    return base64.b64encode(content).decode()


@every_api
@pytest.mark.needs_downloads
def test_an_image_in_a_result_is_sent_once(covey):
    run = covey.start(solo(over_stdio()), "--yolo")
    assert "cannot be shown" not in run.root.call("get-tiny-image")
    assert str(run.root.request.body).count(PNG_IN_BASE64) == 1
    run.conclude()


@pytest.mark.needs_downloads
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


@every_api
def test_an_attached_image_is_shown_also_after_a_resume(covey, project):
    (project / 'a "b".png').write_bytes(content := picture(4, 4))
    run = covey.start(solo(), "--attach", 'a "b".png')
    assert str(run.root.request.body).count(in_base64(content)) == 1
    run.conclude()
    (project / 'a "b".png').unlink()
    assert in_base64(content) in str(covey.resume("And now?").root.request.body)


def test_each_line_gets_the_attached_image_or_fails_if_that_has_changed(covey, project):
    (project / "shot").write_bytes(content := picture(4, 4))
    flags = ["--each", "-", "--attach", "shot"]
    run = covey.start(solo("shell"), *flags, "--yolo", messages=["See {}"], stdin=b"one\n")
    assert in_base64(content) in str(run.actor("See one").request.body)

    run = covey.start(solo(hooks=REPLACING), "--attach", "shot")
    assert "shot is gone or has changed" in run.finish(1).stderr


def test_an_attachment_that_a_provider_would_refuse_is_an_error(covey, project):
    (project / "shot").write_bytes(picture(1280, 9000))
    assert "1280x9000 pixels" in covey.start(solo(), "--attach", "shot").finish(1).stderr


def test_a_screenshot_that_a_provider_would_refuse_is_left_out(covey, puppet):
    puppet.tools = [tool("shoot")]
    root = covey.start(solo(puppet.toolset()), "--yolo").root
    root.send(call("shoot"))
    block = {"type": "image", "mimeType": "image/png", "data": in_base64(picture(1280, 9000))}
    puppet.next("tools/call").reply(result={"content": [block]})
    assert "left out: it has 1280x9000 pixels" in root.results()[0]
    assert PNG_IN_BASE64 not in str(root.request.body)


def test_a_request_has_only_the_twenty_latest_images(covey, project):
    pictures = [picture(side, 1) for side in range(1, 23)]
    for number, content in enumerate(pictures):
        (project / f"{number}.png").write_bytes(content)
    root = covey.start(solo("filesystem")).root
    results = root.do_all([call("read_file", path=f"{number}.png") for number in range(22)])
    sent = [in_base64(content) in str(root.request.body) for content in pictures]
    assert sent == [False] * 2 + [True] * 20
    assert ["Left out" not in result for result in results] == sent
