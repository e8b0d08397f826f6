"""An image from a real MCP server reaches the model. The unit tests hold each API's exact form."""

import pytest
from support import every_api
from support.everything import over_stdio
from support.teams import solo, with_model

pytestmark = pytest.mark.needs_node

PNG_IN_BASE64 = "iVBORw0KGgo"


@every_api
def test_an_image_in_a_result_is_sent_once(covey):
    run = covey.start(solo(over_stdio()), "--yolo")
    assert "cannot be shown" not in run.root.call("get-tiny-image")
    assert str(run.root.request.body).count(PNG_IN_BASE64) == 1
    run.conclude()


def test_a_model_that_sees_no_images_is_told_of_it(covey):
    run = covey.start(with_model(solo(over_stdio()), capabilities={"image": False}), "--yolo")
    assert "1 image cannot be shown" in run.root.call("get-tiny-image")
    assert PNG_IN_BASE64 not in str(run.root.request.body)
