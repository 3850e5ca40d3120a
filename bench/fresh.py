"""Contenders that are timed as the first call in a new process, which is what most users get.

    race("Counts", corpus.label, {"lexcount": first_call(token_peers.our_counts, path, ...), ...})

A later call in the same process finds its memory already mapped, its modules imported and its
threads started, and so flatters every library by a different amount.
"""

import os
import pickle
import subprocess
import sys

from lexcount.timing import Contender


def first_call(setup, *arguments, rounds=None):
    """In each round a new process runs `setup(*arguments)`, untimed, and then the call it returns.

    The function, its arguments and the call's answer travel by pickle. So the function must lie in
    a module that can be imported, and which should itself import no library that it does not time.
    """

    def start():
        environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
        command = [sys.executable, "-m", "fresh"]
        child = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment
        )
        return ask(child, (setup, arguments))

    def ask(child, message=None):
        send(child.stdin, message)
        pickle.load(child.stdout)
        return child

    def finish(child):
        return pickle.loads(child.communicate()[0])

    return Contender(ask, prepare=start, finish=finish, rounds=rounds)


def send(pipe, message):
    pickle.dump(message, pipe, pickle.HIGHEST_PROTOCOL)
    pipe.flush()


def serve():
    orders, replies = sys.stdin.buffer, os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # what a library prints must not pass for a reply
    setup, arguments = pickle.load(orders)
    call = setup(*arguments)
    send(replies, "ready")
    pickle.load(orders)
    answer = call()
    send(replies, "done")
    orders.read()  # pickling the answer waits until the clock has stopped
    send(replies, answer)
    os._exit(0)  # freeing everything would take longer than the call


if __name__ == "__main__":
    serve()
