from pathlib import Path

from chirpcheck.runtime.kernels import hand_on
from chirpcheck.stages import warm_up

warm_up.run(Path("warm-up").absolute())
hand_on(Path("kernels"))
