"""The commands that run until they are stopped."""

from typing import Annotated

from typer import Option


def serve(
    host: Annotated[str, Option(help="The address to listen on. 0.0.0.0 lets other machines in.")] = "127.0.0.1",
    port: Annotated[int, Option(min=0, max=65535, help="The port to listen on.")] = 9090,
) -> None:
    """Run the ML backend and its pages."""
    from labelquorum_backend.logs import start_logging
    from labelquorum_backend.web import server
    from labelquorum_worker.environment import Environment

    env = Environment.from_variables()
    start_logging([env.api_key, env.secret()])
    server.serve(env, host, port)


def worker(count: Annotated[int, Option(min=1, help="How many processes to run: one for each core.")] = 1) -> None:
    """Run RQ workers for the Redis at REDIS_URL."""
    from labelquorum_backend.logs import start_logging
    from labelquorum_worker.environment import Environment
    from labelquorum_worker.queue import run_workers

    start_logging([])
    run_workers(Environment.from_variables(), count)


def secret() -> None:
    """Print the backend's secret: the login for its pages, and the password that Label Studio sends."""
    from labelquorum_worker.environment import Environment

    print(Environment.from_variables().secret())


def demo(
    port: Annotated[int, Option(min=0, max=65535, help="For the backend. If it is taken, any free one.")] = 9090,
    label_studio_port: Annotated[int, Option(min=0, max=65535, help="The same, for Label Studio.")] = 8080,
) -> None:
    """Start a real Label Studio with sample projects, and the backend. Ctrl-C stops both."""
    from labelquorum_backend.demo.run import run

    run(port, label_studio_port)
