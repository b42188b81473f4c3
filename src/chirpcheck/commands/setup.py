"""`chirpcheck setup`."""

import shlex

from chirpcheck.commands.options import EngineOption
from chirpcheck.launch.home import home
from chirpcheck.launch.image import native_environment
from chirpcheck.launch.installation import Engine, install, saved_installation, saved_path
from chirpcheck.launch.source import cached_source
from chirpcheck.launch.tools import nextflow_script
from chirpcheck.layout import PIPELINE


def setup(
    engine: EngineOption = None,
) -> None:
    """Install Java, Nextflow, Apptainer and the science libraries, so that later runs need no network."""
    installation = install(PIPELINE, home(), engine).model_copy(update={"prefix": native_environment(PIPELINE, home())})
    if installation != saved_installation(PIPELINE, home()):
        installation.save(saved_path(PIPELINE, home()))
    nextflow = nextflow_script(PIPELINE, home())
    pipeline = cached_source(PIPELINE, home() / "cache")
    profile = "native" if installation.engine == Engine.NATIVE else "apptainer"
    print("Ready. To start Nextflow yourself:")
    print(f"  export CHIRPCHECK_HOME={shlex.quote(str(home()))}")
    print(f"  {shlex.join([str(nextflow), 'run', str(pipeline)])} -profile {profile} --campaign FILE --outdir DIR")
