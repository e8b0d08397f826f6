"""The mock refuses what the real APIs refuse. Every other test leans on that."""

import json
from contextlib import closing
from http.client import HTTPConnection

import pytest
from support import PATIENCE_SECONDS, anthropic, chat, gemini, responses
from support.messages import InvalidRequestError

USER = {"role": "user", "content": "hello"}
ASSISTANT = {"role": "assistant", "content": "hi"}
TEXT = {"type": "text", "text": "hello"}


def body(*messages):
    return {"model": "any", "stream": True, "max_tokens": 100, "messages": [USER, *messages]}


def chat_calls(*ids):
    function = {"name": "think", "arguments": "{}"}
    calls = [{"id": each, "type": "function", "function": function} for each in ids]
    return {"role": "assistant", "content": None, "tool_calls": calls}


def chat_result(call_id):
    return {"role": "tool", "tool_call_id": call_id, "content": "ok"}


def chat_group(size):
    ids = [f"call_{number}" for number in range(size)]
    return [chat_calls(*ids), *map(chat_result, ids)]


def uses(*ids):
    calls = [{"type": "tool_use", "id": each, "name": "think", "input": {}} for each in ids]
    return {"role": "assistant", "content": calls}


def result(call_id):
    return {"type": "tool_result", "tool_use_id": call_id, "content": "ok"}


def user(*blocks):
    return {"role": "user", "content": list(blocks)}


@pytest.mark.parametrize(
    ("messages", "complaint"),
    [
        ([chat_calls("a")], "call without a result"),
        ([chat_calls("a", "b"), chat_result("a"), USER], "call without a result"),
        ([chat_calls("a"), USER, chat_result("a")], "straight after"),
        ([chat_result("a")], "orphan result"),
        ([chat_calls("a"), chat_result("a"), chat_result("a")], "orphan result"),
        ([chat_calls(), USER], "empty tool_calls"),
        ([chat_calls("a", "a"), chat_result("a"), chat_result("a")], "repeated call id"),
        ([chat_calls("a" * 41), chat_result("a" * 41)], "bad call id"),
        ([{"role": "assistant", "content": None}, USER], "no content"),
        (chat_group(129), "too many calls"),
    ],
)
def test_chat_refuses_a_broken_history(messages, complaint):
    with pytest.raises(InvalidRequestError, match=complaint):
        chat.validate(body(*messages))


@pytest.mark.parametrize(
    ("messages", "complaint"),
    [
        ([uses("a"), USER], "call without a result"),
        ([uses("a", "b"), user(result("a")), user(result("b"))], "in the next message"),
        ([uses("a"), user(TEXT, result("a"))], "text ahead of a result"),
        ([ASSISTANT, user(result("a"))], "orphan result"),
        ([uses("a"), user(result("a"), result("a"))], "orphan result"),
        ([uses("a.b"), user(result("a.b"))], "bad call id"),
        ([uses("a"), user(result("a"))] * 2, "repeated call id"),
        ([ASSISTANT, user({"type": "text", "text": " "})], "empty text block"),
        ([uses(), USER], "empty message"),
        ([ASSISTANT], "last message"),
        ([user(*[{**TEXT, "cache_control": {"type": "ephemeral"}}] * 5)], "cache marks"),
    ],
)
def test_anthropic_refuses_a_broken_history(messages, complaint):
    with pytest.raises(InvalidRequestError, match=complaint):
        anthropic.validate(body(*messages))


REASONING = {"type": "reasoning", "id": "rs_1", "encrypted_content": responses.seal("rs_1")}
CALL_ITEM = {"type": "function_call", "id": "fc_2-rs_1", "call_id": "a", "name": "think"}
OUTPUT_ITEM = {"type": "function_call_output", "call_id": "a", "output": "ok"}
USER_ITEM = {"type": "message", **USER}


def responses_body(*items):
    return {"model": responses.REASONING_MODEL, "stream": True, "input": [USER_ITEM, *items]}


@pytest.mark.parametrize(
    ("items", "complaint"),
    [
        ([REASONING, CALL_ITEM], "call without a result"),
        ([OUTPUT_ITEM], "orphan result"),
        ([CALL_ITEM, OUTPUT_ITEM], "item without its reasoning"),
        ([REASONING, USER_ITEM], "reasoning without its item"),
        ([{"type": "reasoning", "id": "rs_1"}, CALL_ITEM, OUTPUT_ITEM], "not found"),
        ([{**REASONING, "encrypted_content": "the encr"}, CALL_ITEM, OUTPUT_ITEM], "corrupt"),
    ],
)
def test_responses_refuses_a_broken_history(items, complaint):
    with pytest.raises(InvalidRequestError, match=complaint):
        responses.validate(responses_body(*items))


USER_TURN = {"role": "user", "parts": [{"text": "hello"}]}
SIGNED = {"thoughtSignature": gemini.signature_of("a")}


def call_turn(*ids, **signature):
    first, *rest = [{"functionCall": {"id": each, "name": "think"}} for each in ids]
    return {"role": "model", "parts": [{**first, **signature}, *rest]}


def response_turn(*ids):
    answers = [{"id": each, "name": "think", "response": {"output": "ok"}} for each in ids]
    return {"role": "user", "parts": [{"functionResponse": answer} for answer in answers]}


@pytest.mark.parametrize(
    ("turns", "complaint"),
    [
        ([call_turn("a", **SIGNED), USER_TURN], "answer each call"),
        ([call_turn("a", "b", **SIGNED), response_turn("b", "a")], "in order"),
        ([call_turn("a", "b", **SIGNED), response_turn("a"), response_turn("b")], "each call"),
        ([response_turn("a")], "orphan result"),
        ([call_turn("a"), response_turn("a")], "without its thought signature"),
        ([call_turn("b", **SIGNED), response_turn("b")], "corrupt"),
        ([{**USER_TURN, "role": "model"}, call_turn("a", **SIGNED)], "follow a user"),
        ([{"role": "model", "parts": []}, USER_TURN], "no parts"),
    ],
)
def test_gemini_refuses_a_broken_history(turns, complaint):
    with pytest.raises(InvalidRequestError, match=complaint):
        gemini.validate({"model": "gemini-3.5-flash", "contents": [USER_TURN, *turns]})


@pytest.mark.parametrize(
    ("path", "broken"),
    [
        ("/v1/chat/completions", body(*chat_group(129))),
        ("/v1/messages", body(uses("a"), USER)),
        ("/v1/responses", responses_body(CALL_ITEM, OUTPUT_ITEM)),
    ],
)
def test_a_refusal_is_a_400_and_is_held_against_the_test(model, path, broken):
    with closing(HTTPConnection(*model.server_address)) as connection:
        connection.request("POST", path, json.dumps(broken))
        response = connection.getresponse()
        assert response.status == 400
        assert json.load(response)["error"]["type"] == "invalid_request_error"
    assert len(model.rejections) == 1
    model.rejections.clear()


@pytest.mark.parametrize(
    ("path", "sound", "result_count"),
    [
        ("/v1/chat/completions", body(*chat_group(128), USER), 128),
        ("/v1/messages", body(uses("a", "b"), user(result("b"), result("a"), TEXT)), 2),
    ],
)
def test_a_sound_request_is_held_until_its_client_leaves(model, path, sound, result_count):
    with closing(HTTPConnection(*model.server_address)) as connection:
        connection.request("POST", path, json.dumps(sound))
        exchange = model.inbox("hello").get(timeout=PATIENCE_SECONDS)
        assert len(exchange.request.results) == result_count
        assert not exchange.is_disconnected()
    assert exchange.is_disconnected(PATIENCE_SECONDS)
