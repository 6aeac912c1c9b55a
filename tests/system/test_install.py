"""What the .deb holds, used from where it is unpacked."""

import os
import re
import subprocess
import tempfile
import unittest
from pathlib import Path

from control_plane import program
from product import run

BUILD = Path(os.environ["KUBESTOW"]).parent
COMMANDS = re.findall(r"^  ([a-z]+)  ", run("--help").stdout.partition("Subcommands:")[2], re.M)


class Package(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.root = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        subprocess.run(["cpack", "-G", "DEB", "-B", cls.root], cwd=BUILD, check=True, stdout=subprocess.DEVNULL)
        (cls.package,) = cls.root.glob("*.deb")
        subprocess.run(["dpkg-deb", "--extract", cls.package, cls.root], check=True)
        cls.share = cls.root / "usr/share"

    def output(self, *command):
        environment = {"PATH": f"{self.root}/usr/bin:{os.environ['PATH']}", "HOME": str(self.root), "MANWIDTH": "200"}
        result = subprocess.run(command, cwd=self.share / "kubestow", env=environment, capture_output=True, text=True)
        self.assertEqual((result.returncode, result.stderr), (0, ""))
        return result.stdout

    def test_it_plans_by_itself_and_as_a_plugin_of_kubectl(self):
        self.assertIn("All 48 pods fit", self.output("kubestow", "plan", "-f", "examples/shop"))
        self.assertIn("All 48 pods fit", self.output(program("kubectl"), "stow", "plan", "-f", "examples/shop"))
        self.assertIn("libsimdjson", self.output("dpkg-deb", "--field", self.package, "Depends"))

    def test_every_help_has_an_example_and_the_manual_has_every_flag(self):
        manual = self.output("man", "--warnings", "--encoding=ascii", "-l", self.share / "man/man1/kubestow.1.gz")
        self.assertIn("drain", COMMANDS)
        for command in ["", *COMMANDS]:
            text = run(*command.split(), "--help").stdout
            self.assertRegex(text, rf"Examples?:\s+.*kubestow {command}")
            for flag in re.findall(r"^  (?:-\w,)?(--[\w-]+)", text, re.M):
                self.assertIn(flag, manual)

    def bash_completions(self, line):
        return self.output("bash", "-c", f"""source /usr/share/bash-completion/bash_completion
            source {self.share}/bash-completion/completions/kubestow
            COMP_LINE='{line}' COMP_POINT={len(line)} COMP_WORDS=({line}) COMP_CWORD={line.count(" ")}
            _kubestow; echo "${{COMPREPLY[@]}}" """).split()

    def test_bash_completes_commands_flags_and_values(self):
        self.assertEqual(sorted(self.bash_completions("kubestow r")), ["rebalance", "rollout", "run"])
        self.assertEqual(self.bash_completions("kubestow plan --sc"), ["--scale", "--scale-down"])
        self.assertEqual(self.bash_completions("kubestow check -o s"), ["sarif"])

    def test_zsh_completes_them_too(self):
        for typed, completed in [("rol", "rollout"), ("plan --scale-", "--scale-down"), ("check -o s", "sarif")]:
            script = f"""zmodload zsh/zpty; zpty shell zsh -f -i
                zpty -w shell 'fpath+={self.share}/zsh/vendor-completions; autoload compinit; compinit -u -D'
                zpty -w shell 'kubestow() {{ print -r -- "ran:$*:$((6 * 7))" }}'
                zpty -w shell $'kubestow {typed}\\t'
                zpty -r shell seen '*:42*'; print -r -- $seen"""
            self.assertIn(f"{completed}:42", self.output("timeout", "30", "zsh", "-fc", script))
