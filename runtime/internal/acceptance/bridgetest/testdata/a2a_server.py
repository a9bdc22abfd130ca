"""An agent made with the official A2A SDK, which asks for a city and then gives its weather. Prints its URL."""
import asyncio
import socket

import uvicorn
from a2a.helpers import new_task_from_user_message, new_text_part
from a2a.server.agent_execution import AgentExecutor
from a2a.server.request_handlers import DefaultRequestHandler
from a2a.server.routes import create_agent_card_routes, create_jsonrpc_routes
from a2a.server.tasks import InMemoryTaskStore, TaskUpdater
from a2a.types import AgentCapabilities, AgentCard, AgentInterface, AgentSkill
from starlette.applications import Starlette


class Weather(AgentExecutor):
    async def execute(self, context, queue):
        task = context.current_task
        if task is None:
            await queue.enqueue_event(new_task_from_user_message(context.message))
        updates = TaskUpdater(queue, context.task_id, context.context_id)
        await updates.start_work()
        await asyncio.sleep(0.2)
        if task is None:
            await updates.requires_input(updates.new_agent_message([new_text_part("Which city?")]))
            return
        await updates.add_artifact([new_text_part("It rains in ")], artifact_id="a")
        await updates.add_artifact([new_text_part(context.get_user_input())], artifact_id="a", append=True)
        await updates.complete()

    async def cancel(self, context, queue):
        await TaskUpdater(queue, context.task_id, context.context_id).cancel()


listener = socket.create_server(("127.0.0.1", 0))
url = f"http://127.0.0.1:{listener.getsockname()[1]}"
card = AgentCard(
    name="weather", description="Tells the weather.", version="1", capabilities=AgentCapabilities(streaming=True),
    supported_interfaces=[AgentInterface(url=f"{url}/rpc", protocol_binding="JSONRPC", protocol_version="1.0")],
    default_input_modes=["text/plain"], default_output_modes=["text/plain"],
    skills=[AgentSkill(id="weather", name="weather", description="Tells the weather.", tags=["weather"])],
)
handler = DefaultRequestHandler(agent_executor=Weather(), task_store=InMemoryTaskStore(), agent_card=card)
app = Starlette(routes=create_agent_card_routes(card) + create_jsonrpc_routes(handler, "/rpc"))
print(url, flush=True)
uvicorn.Server(uvicorn.Config(app, log_level="error")).run(sockets=[listener])
