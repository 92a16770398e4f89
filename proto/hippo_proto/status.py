"""The one table between our errors and gRPC status codes."""

import grpc

from hippo_proto import errors

_CODES: dict[type[errors.HippoError], grpc.StatusCode] = {
    errors.InvalidInputError: grpc.StatusCode.INVALID_ARGUMENT,
    errors.LimitError: grpc.StatusCode.RESOURCE_EXHAUSTED,
    errors.NotFoundError: grpc.StatusCode.NOT_FOUND,
    errors.RefusedError: grpc.StatusCode.PERMISSION_DENIED,
    errors.VersionError: grpc.StatusCode.FAILED_PRECONDITION,
    errors.UnavailableError: grpc.StatusCode.UNAVAILABLE,
    errors.StoreError: grpc.StatusCode.DATA_LOSS,
    errors.HippoError: grpc.StatusCode.INTERNAL,
}
_ERRORS = {code: kind for kind, code in _CODES.items()} | {grpc.StatusCode.DEADLINE_EXCEEDED: errors.UnavailableError}


def code_of(error: errors.HippoError) -> grpc.StatusCode:
    return next(code for kind, code in _CODES.items() if isinstance(error, kind))


def error_of(failure: grpc.RpcError) -> errors.HippoError:
    return _ERRORS.get(failure.code(), errors.HippoError)(failure.details() or failure.code().name)
