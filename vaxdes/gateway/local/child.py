"""The process that holds the model. It reads its settings, prints its address, and serves."""

import json
import os
import sys
import threading


def main() -> None:
    settings = json.loads(sys.stdin.readline())
    import xllamacpp
    from joblib import cpu_count  # knows of container quotas, which llama.cpp does not

    params = xllamacpp.CommonParams()
    params.model.path = settings.pop("path")
    threads = cpu_count(only_physical_cores=True)
    params.cpuparams.n_threads = params.cpuparams_batch.n_threads = threads
    for key, value in settings.items():
        setattr(params, key, type(getattr(params, key))(value))

    # Whatever llama.cpp prints goes to the log, and leaves this pipe to the address.
    with os.fdopen(os.dup(1), "w") as parent:
        os.dup2(2, 1)
        threading.Thread(target=_end_with_parent).start()
        server = xllamacpp.Server(params)
        print(server.listening_address, file=parent)
    threading.Event().wait()


def _end_with_parent() -> None:
    """However the parent ends, and on every system, its end of the pipe closes."""
    os.read(0, 1)
    os._exit(0)


if __name__ == "__main__":
    try:
        main()
    except Exception as error:
        print(error, file=sys.stderr, flush=True)
        os._exit(1)  # without waiting for the thread that watches the parent
