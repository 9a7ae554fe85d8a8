import subprocess
import sys


def test_no_httpx_is_loaded_until_something_is_sent():
    modules = "budwood.cli.commands.upload, budwood.experiment.run, budwood.views.tracing.follower"
    program = f"import sys, {modules}; sys.exit('httpx' in sys.modules)"
    subprocess.run([sys.executable, "-c", program], check=True)
