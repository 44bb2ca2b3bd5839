"""pydantic-ai's agent delegation: a supervisor whose tools run other agents. Nothing is stored."""

import asyncio
import json

from pydantic_ai import Agent, RunContext, Tool
from pydantic_ai.models.anthropic import AnthropicModel
from pydantic_ai.providers.anthropic import AnthropicProvider

from benchmarks.contestants.stopwatch import read_job, time_tickets


async def main(job):
    provider = AnthropicProvider(api_key=job["key"], base_url=job["url"])

    def model(name):
        return AnthropicModel(name, provider=provider, settings={"max_tokens": 8192})

    def delegate(name, worker):
        agent = Agent(model(worker["model"]), instructions=worker["prompt"])

        @agent.tool_plain
        async def look_up(query: str) -> str:
            """Searches the help centre and this customer's records."""
            return worker["evidence"]

        async def ask(context: RunContext, request: str) -> str:
            prompt = f"{request}\n{worker['evidence']}" if job["beforehand"] else request
            return (await agent.run(prompt, usage=context.usage)).output

        return Tool(ask, name=name, description=f"Asks the {name} worker.")

    tools = [delegate(name, worker) for name, worker in job["workers"].items()]
    supervisor = Agent(model(job["model"]), instructions=job["prompt"], tools=tools)
    checker = Agent(model(job["checker"]["model"]), instructions=job["checker"]["prompt"])

    async def handle(ticket):
        assert (await supervisor.run(ticket)).output == job["reply"]
        assert json.loads((await checker.run(job["checker"]["brief"])).output)["passed"]

    await time_tickets(handle, job["tickets"])


asyncio.run(main(read_job()))
