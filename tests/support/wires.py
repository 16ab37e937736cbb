"""A scripted reply in each wire format: as one object, and as the lines of a stream.

Each counts 100 input tokens, of which 40 are cached, and 20 output tokens.
"""

import json


def _lines(events):
    names = [f"event: {event['type']}\n" if "type" in event else "" for event in events]
    return [f"{name}data: {json.dumps(event)}\n\n" for name, event in zip(names, events, strict=True)]


def _chat_completions(request, reply):
    message = {"role": "assistant", "content": reply.text}
    if reply.tool:
        function = {"name": reply.tool, "arguments": json.dumps(reply.arguments)}
        id = f"call_{len(request.results)}"
        message["tool_calls"] = [{"index": 0, "id": id, "type": "function", "function": function}]
    finish = "tool_calls" if reply.tool else reply.finish
    base = {"id": "c1", "created": 1, "model": request.model}
    usage = {"prompt_tokens": 100, "completion_tokens": 20, "total_tokens": 120}
    usage["prompt_tokens_details"] = {"cached_tokens": 40}
    usage = usage if reply.usage is None else reply.usage or None
    choice = {"index": 0, "message": message, "finish_reason": finish}
    whole = {**base, "object": "chat.completion", "choices": [choice], "usage": usage}
    base["object"] = "chat.completion.chunk"
    first = {**base, "choices": [{"index": 0, "delta": message, "finish_reason": None}]}
    last = {**base, "choices": [{"index": 0, "delta": {}, "finish_reason": finish}], "usage": usage}
    return whole, [*_lines([first, last]), "data: [DONE]\n\n"]


def _responses(request, reply):
    """OpenAI's Responses API, which is the only one that Codex speaks.

    Events have every required field: for one that lacks any, the SDK takes a second to build its types.
    """
    number, items = len(request.results), []
    if reply.text or not reply.tool:
        content = [{"type": "output_text", "text": reply.text, "annotations": []}]
        message = {"role": "assistant", "id": f"m{number}", "status": "completed", "content": content}
        items.append({"type": "message", **message})
    if reply.tool:
        namespace, _, name = reply.tool.rpartition(".")
        call = {"call_id": f"call_{number}", "name": name, "arguments": json.dumps(reply.arguments)}
        items.append({"type": "function_call", **call, **({"namespace": namespace} if namespace else {})})
    usage = {"input_tokens": 100, "output_tokens": 20, "total_tokens": 120}
    usage["input_tokens_details"] = {"cached_tokens": 40}
    usage["output_tokens_details"] = {"reasoning_tokens": 0}
    head = {"id": "r1", "object": "response", "created_at": 1, "model": request.model, "output": []}
    head |= {"parallel_tool_calls": False, "tool_choice": "auto", "tools": []}
    whole = {**head, "status": "completed", "output": items, "usage": usage}
    events = [{"type": "response.created", "response": head}]
    for index, item in enumerate(items):
        events.append({"type": "response.output_item.done", "output_index": index, "item": item})
    events.append({"type": "response.completed", "response": whole})
    return whole, _lines([{**event, "sequence_number": index} for index, event in enumerate(events)])


def _messages(request, reply):
    """Anthropic's Messages API, whose `input_tokens` leaves the cached ones out."""
    blocks = []
    if reply.text or not reply.tool:
        blocks.append(({"type": "text", "text": reply.text}, {"type": "text_delta", "text": reply.text}))
    if reply.tool:
        use = {"type": "tool_use", "id": f"toolu_{len(request.results)}", "name": reply.tool}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(reply.arguments)}
        blocks.append(({**use, "input": reply.arguments}, delta))
    stop = "tool_use" if reply.tool else {"stop": "end_turn", "length": "max_tokens"}[reply.finish]
    usage = {"input_tokens": 50, "cache_read_input_tokens": 40, "cache_creation_input_tokens": 10}
    head = {"id": "m1", "type": "message", "role": "assistant", "model": request.model, "content": []}
    events = [{"type": "message_start", "message": {**head, "usage": {**usage, "output_tokens": 1}}}]
    for index, (block, delta) in enumerate(blocks):
        empty = {"text": ""} if block["type"] == "text" else {"input": {}}
        events += [
            {"type": "content_block_start", "index": index, "content_block": block | empty},
            {"type": "content_block_delta", "index": index, "delta": delta},
            {"type": "content_block_stop", "index": index},
        ]
    events.append({"type": "message_delta", "delta": {"stop_reason": stop}, "usage": {"output_tokens": 20}})
    whole = {**head, "content": [block for block, _ in blocks], "stop_reason": stop}
    return {**whole, "usage": {**usage, "output_tokens": 20}}, _lines([*events, {"type": "message_stop"}])


WIRES = {"/chat/completions": _chat_completions, "/responses": _responses, "/messages": _messages}
