"""Real Kafka, Redis and OpenSearch servers on loopback, for machines without Docker."""

from deploy.stack.brokers import Brokers
from deploy.stack.errors import StackError
from deploy.stack.programs import program
from deploy.stack.stack import Stack

__all__ = ["Brokers", "Stack", "StackError", "program"]
