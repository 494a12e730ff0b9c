import random
import socket

# Below the ports that systems hand to outgoing connections, one of which could otherwise
# take the port of a server that is being restarted.
SPARE = range(10_000, 32_000)


def is_free(port: int) -> bool:
    try:
        socket.create_server(("127.0.0.1", port)).close()
    except OSError:
        return False
    return True


def spare() -> int:
    while not is_free(port := random.SystemRandom().choice(SPARE)):
        pass
    return port


def choose(preferred: int) -> int:
    return preferred if is_free(preferred) else spare()
