"""The commands that run until they are stopped."""

import click

from labelquorum_backend.cli.options import PORT


@click.command()
@click.option("--host", default="127.0.0.1", help="The address to listen on. 0.0.0.0 lets other machines in.")
@click.option("--port", type=PORT, default=9090, metavar="N", help="The port to listen on.")
def serve(host: str, port: int) -> None:
    """Run the ML backend and its pages."""
    from labelquorum_backend.logs import start_logging
    from labelquorum_backend.web import server
    from labelquorum_worker.environment import Environment

    env = Environment.from_variables()
    start_logging([env.api_key, env.secret()])
    server.serve(env, host, port)


@click.command()
@click.option("--count", type=click.IntRange(1), default=1, metavar="N", help="How many processes: one for each core.")
def worker(count: int) -> None:
    """Run RQ workers for the Redis at REDIS_URL."""
    from labelquorum_backend.logs import start_logging
    from labelquorum_worker.environment import Environment
    from labelquorum_worker.queue import run_workers

    start_logging([])
    run_workers(Environment.from_variables(), count)


@click.command()
def secret() -> None:
    """Print the backend's secret: the login for its pages, and the password that Label Studio sends."""
    from labelquorum_worker.environment import Environment

    print(Environment.from_variables().secret())


@click.command()
@click.option("--port", type=PORT, default=9090, metavar="N", help="For the backend. If it is taken, any free one.")
@click.option("--label-studio-port", type=PORT, default=8080, metavar="N", help="The same, for Label Studio.")
def demo(port: int, label_studio_port: int) -> None:
    """Start a real Label Studio with sample projects, and the backend. Ctrl-C stops both."""
    from labelquorum_backend.demo.run import run

    run(port, label_studio_port)
