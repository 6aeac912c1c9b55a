"""Reads kube-scheduler's decisions out of its verbose log."""

import ast
import re
from dataclasses import dataclass, field

from control_plane import wait_for

FLAGS = ["-v=2", "--vmodule=schedule_one=10,binder=4,default_binder=3"]
LINE = re.compile(r'\] "(?P<event>[^"]+)"(?P<fields>.*)')
FIELD = re.compile(r'(\w+)=("(?:[^"\\]|\\.)*"|\S+)')


@dataclass
class Attempt:
    scores: dict = field(default_factory=dict)  # by node, then plugin; empty unless several nodes are feasible
    totals: dict = field(default_factory=dict)
    node: str = ""
    message: str = ""


class SchedulerLog:
    def __init__(self, file):
        self.file = file
        self.unfinished_line = b""
        self.attempts = {}

    def first_attempt(self, pod):
        def finished():
            self.read()
            attempt = self.attempts.get(pod)
            return attempt if attempt and (attempt.node or attempt.message) else None
        return wait_for(f"kube-scheduler to try {pod}", finished, seconds=20, pause=0.002)

    def read(self):
        *lines, self.unfinished_line = (self.unfinished_line + self.file.read()).split(b"\n")
        for match in filter(None, (LINE.search(line.decode()) for line in lines)):
            fields = {key: ast.literal_eval(value) if value.startswith('"') else value
                      for key, value in FIELD.findall(match["fields"])}
            attempt = self.attempts.setdefault(fields.get("pod"), Attempt())
            if attempt.node or attempt.message:
                continue
            if match["event"] == "Plugin scored node for pod":
                attempt.scores.setdefault(fields["node"], {})[fields["plugin"]] = int(fields["score"])
            elif match["event"] == "Calculated node's final score for pod":
                attempt.totals[fields["node"]] = int(fields["score"])
            elif match["event"] in ("AssumePodVolumes", "Attempting to bind pod to node"):
                attempt.node = fields["node"]
            elif match["event"].startswith(("Unable to schedule pod", "Error scheduling pod")):
                attempt.message = fields.get("err", "no nodes available to schedule pods")
