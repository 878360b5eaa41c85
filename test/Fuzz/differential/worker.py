"""Runs programs in another process, so that a crash or a hang is a finding like any other."""

import multiprocessing
import os
import signal
import tempfile
from collections import Counter
from pathlib import Path

from .verdict import Finding, Verdict

#: A worker is replaced after this many programs, since TensorFlow keeps something of each.
LIFETIME = 300


def serve(connection, folder, tamper):
    from .judge import Trial

    while True:
        source, seconds = connection.recv()
        # Processor time, so that a busy machine does not look like a hang.
        signal.setitimer(signal.ITIMER_PROF, seconds)
        connection.send(Trial(source, folder, connection.send, tamper).run())


class Worker:
    """Allows each program `seconds`. `tamper` plants a fault, by editing Graft's GraphDef."""

    def __init__(self, seconds=30, tamper=None):
        os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
        # TensorFlow's own kernels are the reference, not oneDNN's replacements for them.
        os.environ["TF_ENABLE_ONEDNN_OPTS"] = "0"
        self.context = multiprocessing.get_context("forkserver")
        self.context.set_forkserver_preload(["tensorflow"])
        self.seconds, self.tamper, self.process = seconds, tamper, None

    def __enter__(self):
        self.folder = tempfile.TemporaryDirectory()
        return self

    def __exit__(self, *_):
        self.stop()
        self.folder.cleanup()

    def start(self):
        self.connection, theirs = self.context.Pipe()
        arguments = (theirs, Path(self.folder.name), self.tamper)
        self.process, self.age = self.context.Process(target=serve, args=arguments), 0
        self.process.start()
        theirs.close()

    def stop(self):
        if self.process:
            self.process.kill()
            self.process.join()
            self.process = None

    def run(self, source, seconds=None):
        if not self.process or self.age == LIFETIME:
            self.stop()
            self.start()
        self.age += 1
        self.connection.send((source, seconds or self.seconds))
        stage = None
        try:
            # A deadlock uses no processor time.
            while self.connection.poll(10 * self.seconds):
                message = self.connection.recv()
                if isinstance(message, Verdict):
                    return message
                stage = message
        except EOFError:
            self.process.join()
        status = self.process.exitcode
        self.stop()
        if stage is None or status == 1:
            raise RuntimeError(f"the fuzzer itself failed on this program:\n{source}")
        return Verdict(Counter(), Counter(), explain_death(stage, status))


def explain_death(stage, status):
    kind = "hang" if status in (None, -signal.SIGPROF) else "crash"
    target = stage.split()[0]
    detail = f"{kind} of {stage}" + (f", with status {status}" if kind == "crash" else "")
    return Finding("invalid" if target == "tensorflow" else kind, target, None, detail)
