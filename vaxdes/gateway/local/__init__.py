"""The embedded model: no key, no compiler and no server to install."""

from vaxdes.gateway.local.server import SLOTS, Server, serve
from vaxdes.gateway.local.steering import steering
from vaxdes.gateway.local.weights import identity

__all__ = ["SLOTS", "Server", "identity", "serve", "steering"]
