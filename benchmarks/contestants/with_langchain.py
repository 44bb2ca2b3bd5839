"""LangChain's sub-agents as tools. It has no checkpointer, so nothing is stored."""

import asyncio
import json

from langchain.agents import create_agent
from langchain.tools import tool
from langchain_anthropic import ChatAnthropic

from benchmarks.contestants.stopwatch import read_job, time_tickets


async def answer(agent, request):
    result = await agent.ainvoke({"messages": [{"role": "user", "content": request}]})
    return result["messages"][-1].text


async def main(job):
    def model(name):
        return ChatAnthropic(model=name, api_key=job["key"], base_url=job["url"], max_tokens=8192)

    def delegate(name, worker):
        @tool
        async def look_up(query: str) -> str:
            """Searches the help centre and this customer's records."""
            return worker["evidence"]

        agent = create_agent(model(worker["model"]), [look_up], system_prompt=worker["prompt"])

        @tool(name, description=f"Asks the {name} worker.")
        async def ask(request: str) -> str:
            return await answer(agent, f"{request}\n{worker['evidence']}" if job["beforehand"] else request)

        return ask

    tools = [delegate(name, worker) for name, worker in job["workers"].items()]
    supervisor = create_agent(model(job["model"]), tools, system_prompt=job["prompt"])
    checker = create_agent(model(job["checker"]["model"]), [], system_prompt=job["checker"]["prompt"])

    async def handle(ticket):
        assert await answer(supervisor, ticket) == job["reply"]
        assert json.loads(await answer(checker, job["checker"]["brief"]))["passed"]

    await time_tickets(handle, job["tickets"])


asyncio.run(main(read_job()))
