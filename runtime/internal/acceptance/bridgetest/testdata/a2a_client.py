"""Calls an agent with the official A2A SDK, and prints what it hears. Arguments: URL, token."""
import asyncio
import sys

import httpx
from a2a.client import ClientConfig, create_client
from a2a.helpers import get_artifact_text, get_data_parts, get_message_text, new_data_message, new_text_message
from a2a.types import CancelTaskRequest, GetTaskRequest, ListTasksRequest, Role, SendMessageRequest, TaskState


async def send(client, message):
    """Returns the task as its events leave it, and how many chunks came."""
    task, chunks = None, 0
    async for event in client.send_message(SendMessageRequest(message=message)):
        if event.HasField("task"):
            task = event.task
        elif event.HasField("status_update"):
            task.status.CopyFrom(event.status_update.status)
        elif event.artifact_update.append:
            task.artifacts[0].parts.extend(event.artifact_update.artifact.parts)
            chunks += 1
        else:
            del task.artifacts[:]
            task.artifacts.append(event.artifact_update.artifact)
    return task, chunks


def show(task):
    text = "".join(get_artifact_text(a, delimiter="") for a in task.artifacts) or get_message_text(task.status.message).split("\n")[0]
    print(TaskState.Name(task.status.state), text)


def say(text, **ids):
    return new_text_message(text, role=Role.ROLE_USER, **ids)


async def main(url, token):
    async with httpx.AsyncClient(headers={"Authorization": f"Bearer {token}"}, timeout=60) as http:
        streaming = await create_client(url, ClientConfig(streaming=True, httpx_client=http))
        blocking = await create_client(url, ClientConfig(streaming=False, httpx_client=http))

        task, chunks = await send(streaming, say('call look_up {"order":"7"}'))
        show(task)
        print("streamed", chunks > 2)

        task, _ = await send(blocking, say('call refund {"order":"7"}', context_id=task.context_id))
        show(task)
        approval = get_data_parts(task.status.message.parts)[0]["approval"]
        answer = new_data_message({"approved": True, "approval": approval}, role=Role.ROLE_USER, task_id=task.id, context_id=task.context_id)
        show((await send(streaming, answer))[0])
        show(await blocking.get_task(GetTaskRequest(id=task.id)))

        task, _ = await send(streaming, say('call refund {"order":"8"}'))
        print(TaskState.Name((await blocking.cancel_task(CancelTaskRequest(id=task.id))).status.state))
        print("listed", len((await blocking.list_tasks(ListTasksRequest())).tasks))


asyncio.run(main(*sys.argv[1:]))
