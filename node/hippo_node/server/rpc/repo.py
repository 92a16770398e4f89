"""RPCs for the repository's lessons."""

from hippo_node.caller import Caller
from hippo_node.project.citing import cite_anew
from hippo_node.server.node import Node
from hippo_node.server.rpc.memories import own_memory
from hippo_node.server.rpc.routes import memory_list, memory_message, rpc
from hippo_proto.errors import InvalidInputError
from hippo_proto.v1 import node_pb2 as pb


@rpc("RepoInit", "changes")
def repo_init(node: Node, caller: Caller, request: pb.RepoPath) -> pb.RepoFolder:
    folder, is_new, waiting = node.repository.init(caller, request.path)
    return pb.RepoFolder(folder=folder, created=is_new, waiting=map(memory_message, waiting))


@rpc("RepoAdd", "changes")
def repo_add(node: Node, caller: Caller, request: pb.RepoAddRequest) -> pb.MemoryList:
    for id in request.ids:
        store, memory = own_memory(node, caller, id)
        if store is not node.store:
            raise InvalidInputError(f"{memory.id} is one of your user-wide notes. Remember it again with --repo.")
        if not memory.lesson_key:
            cite_anew(store, caller, memory.id, memory.cites)
    return memory_list(node.repository.add(caller, request.ids, is_reviewed=not caller.by_agent))


@rpc("RepoTakeOut", "changes")
def repo_take_out(node: Node, caller: Caller, request: pb.MemoryId) -> pb.Memory:
    return memory_message(node.repository.take_out(caller, request.id))


@rpc("RepoApprove", "changes")
def repo_approve(node: Node, caller: Caller, request: pb.RepoPath) -> pb.Memory:
    return memory_message(node.repository.approve(caller, request.path))
