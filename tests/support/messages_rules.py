"""What the hosted Messages API rejects with a 400, going by its documentation and the SDK. None of it was run there."""

import hashlib
import json
import re

MODELS = (
    "claude-sonnet-5-6",
    "claude-opus-5-6",
    "claude-haiku-5-5",
    "claude-sonnet-5-5",
    "claude-sonnet-5",
    "claude-haiku-4-5-20251001",
)
_FIELDS = {"model", "max_tokens", "messages", "system", "tools", "tool_choice", "output_config", "cache_control"}
_FIELDS |= {"metadata", "stop_sequences", "thinking", "stream"}
_KEYWORDS = {"type", "properties", "required", "additionalProperties", "items", "minItems", "enum", "const", "format"}
_KEYWORDS |= {"anyOf", "allOf", "$ref", "$defs", "description", "title", "default"}


def signature(request, turns):
    """Binds a thinking block to the model, the system prompt, the tools and the turns before it."""
    before = [request["model"], request.get("system"), request.get("tools"), request["messages"][:turns]]
    return hashlib.sha256(json.dumps(before, sort_keys=True).encode()).hexdigest()


def violation(headers, request):
    return next(_violations(headers, request), None)


def _violations(headers, request):
    if "anthropic-version" not in headers:
        yield "anthropic-version: header is required"
    for name in request.keys() - _FIELDS:
        yield f"{name}: not permitted"
    if request.get("max_tokens", 0) < 1 or not request.get("messages"):
        yield "max_tokens and messages are required"
    output = request.get("output_config", {})
    if "effort" in output and request["model"].startswith("claude-haiku-4"):
        yield "effort: not supported by this model"
    if request["model"] in MODELS[:2] and request.get("thinking", {"type": "adaptive"})["type"] != "adaptive":
        yield "thinking: always on for this model"
    if request.get("tool_choice", {}).get("type") in ("any", "tool") and request["model"] in (*MODELS[:2], MODELS[3]):
        yield "tool_choice: forced tool use is not supported by this model"
    if json.dumps(request).count('"cache_control": {') > 4:
        yield "at most 4 blocks may have cache_control"
    tools = request.get("tools", [])
    yield from (f"tools: bad name {tool['name']}" for tool in tools if not re.fullmatch(r"[\w-]{1,64}", tool["name"]))
    schemas = [tool["input_schema"] for tool in tools if tool.get("strict")]
    if len(schemas) > 20:
        yield "at most 20 strict tools"
    schemas += [output["format"]["schema"]] if "format" in output else []
    yield from _schema_violations(schemas)
    yield from _turn_violations(request)


def _nodes(schema):
    yield schema
    inner = [*schema.get("properties", {}).values(), *schema.get("$defs", {}).values(), *schema.get("anyOf", [])]
    for node in inner + ([schema["items"]] if "items" in schema else []):
        yield from _nodes(node)


def _is_recursive(root, schema, path=()):
    names = {node["$ref"].rpartition("/")[2] for node in _nodes(schema) if "$ref" in node}
    return any(name in path or _is_recursive(root, root["$defs"][name], (*path, name)) for name in names)


def _schema_violations(schemas):
    nodes = [node for schema in schemas for node in _nodes(schema)]
    for node in nodes:
        yield from (f"schema: {keyword} is not supported" for keyword in node.keys() - _KEYWORDS)
        if node.get("type") == "object" and node.get("additionalProperties") is not False:
            yield "schema: additionalProperties must be false"
        if node.get("minItems", 0) > 1:
            yield "schema: minItems must be 0 or 1"
    if any(_is_recursive(schema, schema) for schema in schemas):
        yield "schema: recursion is not supported"
    if sum(len(node.get("properties", {})) - len(node.get("required", [])) for node in nodes) > 24:
        yield "schema: too many optional parameters"
    if sum("anyOf" in node for node in nodes) > 16:
        yield "schema: too many union types"


def _turn_violations(request):
    called = set()
    for number, turn in enumerate(request["messages"]):
        blocks = [{"type": "text", "text": turn["content"]}] if isinstance(turn["content"], str) else turn["content"]
        if turn["role"] not in ("user", "assistant") or not blocks:
            yield f"messages.{number}: needs a role and content"
        if any(block["type"] == "text" and not block["text"].strip() for block in blocks):
            yield f"messages.{number}: text blocks must not be blank"
        if called != {block["tool_use_id"] for block in blocks if block["type"] == "tool_result"}:
            yield f"messages.{number}: each tool_use needs its tool_result in the next turn, and no other"
        called = {block["id"] for block in blocks if block["type"] == "tool_use"}
        signatures = [block["signature"] for block in blocks if block["type"] == "thinking"]
        if any(found != signature(request, number) for found in signatures):
            yield f"messages.{number}: the thinking block does not match the conversation before it"
        if called and not signatures:
            yield f"messages.{number}: a turn with tool_use must keep its thinking block"
    # Only a paused turn, which still has its thinking block, may come last.
    if called or (turn["role"] == "assistant" and not signatures):
        yield "messages: must end with a user turn, as prefill is not supported"
