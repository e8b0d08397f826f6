"""The mock refuses what OpenAI's own description of its APIs does, so every test checks that."""

import pytest
from support import openai_spec
from support.messages import InvalidRequestError
from support.teams import solo, with_model

pytestmark = pytest.mark.needs_shared

USER = {"role": "user", "content": "Hello"}
CHAT = {"model": "gpt-4o", "messages": [USER]}
RESPONSES = {"model": "gpt-6.2-sol", "input": [USER]}
RESULT = {"type": "function_call_output", "call_id": "c" * 64, "output": "Done."}
PARTS = [{"type": "output_text", "text": "Hi", "annotations": [], "logprobs": []}]


@pytest.mark.parametrize(
    ("sound", "mistake"),
    [
        (CHAT, {"temperature": 2.5}),
        (CHAT, {"reasoning_effort": "lots"}),
        (CHAT, {"messages": [USER, {"role": "tool", "content": "No ID."}]}),
        (CHAT, {"tools": [{"type": "function", "name": "flat"}]}),
        (RESPONSES, {"max_output_tokens": 15}),
        ({**RESPONSES, "input": [RESULT]}, {"input": [{**RESULT, "call_id": "c" * 65}]}),
        (RESPONSES, {"input": [{"type": "message", "role": "assistant", "content": PARTS}]}),
    ],
)
def test_a_request_that_departs_from_the_description_is_refused(sound, mistake):
    openai_spec.validate(sound)
    with pytest.raises(InvalidRequestError):
        openai_spec.validate({**sound, **mistake})


def test_the_mock_applies_it_to_what_covey_sends(covey, model):
    covey.start(with_model(solo(), provider_opts={"extra_body": {"n": "two"}})).finish(1)
    assert "CreateChatCompletionRequest" in model.rejections.pop()
